package listing

import (
	"io"
	"runtime"
	"sync"
)

const (
	// muchCode is the size below which another core costs more than it saves.
	muchCode = 64 << 10
	// batchSize is the least code in a batch.
	batchSize = 8 << 10
	// One writer cannot keep up with more than mostWorkers.
	mostWorkers = 4
	// pagesAhead is how many pages a batch may have waiting. It bounds the memory, however long a kernel is.
	pagesAhead = 8
)

// batch is some consecutive labels of a section, and their text on its way to the writer.
type batch struct {
	from, to int
	title    string
	pages    chan []byte
}

// batches cuts the section where the lines do not depend on those before. It returns nil if one core should list it.
func (d *disassembler) batches(title string) (batches []batch) {
	if _, err := d.targetAt(0); err != nil || d.Symbols != nil || d.Relocations || d.Lines || runtime.GOMAXPROCS(0) == 1 {
		return nil
	}
	if len(d.section.Data) < muchCode {
		return nil
	}
	from, size, count := 0, uint64(0), len(d.labels[d.id])
	for i := range count {
		if start, end := d.span(i); start < end {
			size += end - start
		}
		if size >= batchSize || i+1 == count {
			batches = append(batches, batch{from, i + 1, title, make(chan []byte, pagesAhead)})
			from, size, title = i+1, 0, ""
		}
	}
	return batches
}

// listBatches prints the batches on several cores, and writes them in their order on the caller's goroutine.
func (d *disassembler) listBatches(batches []batch) error {
	if d.flush() != nil {
		return d.err
	}
	workers := min(runtime.GOMAXPROCS(0), mostWorkers)
	ahead := 2 * workers
	todo, stop, spare := make(chan *batch, ahead), make(chan struct{}), make(chan []byte, ahead*pagesAhead)
	var running sync.WaitGroup
	for range workers {
		worker := *d
		worker.page = newPage(nil)
		running.Add(1)
		go func() {
			defer running.Done()
			for b := range todo {
				worker.pass = func(text []byte) ([]byte, error) { return b.send(text, spare, stop) }
				_ = worker.listLabels(b.from, b.to, b.title) // only the writer can fail
				_ = worker.flush()
				close(b.pages)
			}
		}()
	}
	defer running.Wait()
	defer close(todo)
	defer close(stop)
	for i, queued := 0, 0; i < len(batches); i++ {
		for ; queued < min(i+ahead, len(batches)); queued++ {
			todo <- &batches[queued]
		}
		for text := range batches[i].pages {
			if _, d.err = d.w.Write(text); d.err != nil {
				return d.err
			}
			select {
			case spare <- text[:0]:
			default:
			}
		}
	}
	return nil
}

// send hands a page to the writer, and returns an empty one.
func (b *batch) send(text []byte, spare <-chan []byte, stop <-chan struct{}) ([]byte, error) {
	select {
	case b.pages <- text:
	case <-stop:
		return text[:0], io.ErrClosedPipe
	}
	select {
	case text = <-spare:
		return text, nil
	default:
		return newPage(nil).text, nil
	}
}
