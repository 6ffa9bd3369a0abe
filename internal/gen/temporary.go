package main

import (
	"bytes"
	"log"
	"os"
	"path/filepath"
)

func hookExists(name string) bool {
	files, _ := filepath.Glob("internal/engine/*.go")
	for _, f := range files {
		if text, _ := os.ReadFile(f); bytes.Contains(text, []byte("func "+name+"(")) {
			return true
		}
	}
	log.Printf("missing hook %s", name)
	return os.Getenv("KEEP_GOING") == ""
}
