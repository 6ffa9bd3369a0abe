// Package doccheck tests the README and the pages under docs against the code.
package doccheck
