package object

// walkPE goes through a Windows DLL or executable. debug/pe would read each section's relocations, which
// can all be the same bytes: a few megabytes would then fill any memory.
func (w *walker) walkPE() error {
	const dosHeaderSize, headerSize, entrySize = 64, 24, 40
	dos, err := readAt(w.file, 0, dosHeaderSize, "the DOS header")
	if err != nil {
		return err
	}
	at := uint64(le.Uint32(dos[60:]))
	header, err := readAt(w.file, at, headerSize, "the PE header")
	if err != nil {
		return err
	}
	if string(header[:4]) != "PE\x00\x00" {
		return corruptf("there is no PE header at %#x", at)
	}
	count, optionalSize := uint64(le.Uint16(header[6:])), uint64(le.Uint16(header[20:]))
	table, err := readAt(w.file, at+headerSize+optionalSize, count*entrySize, "the table of sections")
	for ; len(table) > 0; table = table[entrySize:] {
		if string(table[:8]) != ".hip_fat" { // names have eight bytes at most
			continue
		}
		sizeInMemory, sizeInFile := le.Uint32(table[8:]), le.Uint32(table[16:])
		start, size := uint64(le.Uint32(table[20:])), uint64(min(sizeInMemory, sizeInFile))
		if err := checkRange(start, size, uint64(w.file.Size()), "section .hip_fat"); err != nil {
			return err
		}
		return w.walkBundles(start, start+size)
	}
	return err
}
