package hsail_test

import (
	"errors"
	"flag"
	"log"
	"testing"
)

func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true"), flag.Set("rapid.checks", "300")); err != nil {
		log.Fatal(err)
	}
	m.Run()
}
