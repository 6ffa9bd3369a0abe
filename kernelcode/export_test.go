package kernelcode

// KeyNames returns every name of every key.
func KeyNames() []string {
	names := []string{obsoleteKey}
	for _, key := range keys {
		names = append(names, key.name)
		if key.otherName != "" {
			names = append(names, key.otherName)
		}
	}
	return names
}
