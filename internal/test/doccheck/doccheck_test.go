package doccheck

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const checkout = "../../.."

var module = os.DirFS(checkout)

// files returns the text of the module's files whose names end in suffix.
func files(t *testing.T, suffix string) map[string]string {
	t.Helper()
	texts := map[string]string{}
	err := fs.WalkDir(module, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, suffix) || strings.HasSuffix(name, "_gen.go") {
			return err
		}
		text, err := fs.ReadFile(module, name)
		texts[name] = strings.ReplaceAll(string(text), "\r\n", "\n")
		return err
	})
	if err != nil || len(texts) == 0 {
		t.Fatalf("no file ends in %s: %v", suffix, err)
	}
	return texts
}

func squeezed(text string) string { return strings.Join(strings.Fields(text), " ") }

// codeThatRuns returns the programs under examples, which have tests, and the test files that have an Example with
// an output or are named for examples.
func codeThatRuns(t *testing.T) (code []string) {
	t.Helper()
	for name, text := range files(t, ".go") {
		isTest := strings.HasSuffix(name, "_test.go")
		tests, _ := fs.Glob(module, path.Dir(name)+"/*_test.go")
		if strings.HasPrefix(name, "examples/") && !isTest && len(tests) > 0 ||
			isTest && (strings.Contains(text, "// Output:") || strings.Contains(path.Base(name), "example")) {
			code = append(code, squeezed(text))
		}
	}
	return code
}

func TestGoSnippetsAreCodeThatRuns(t *testing.T) {
	code, snippets := codeThatRuns(t), 0
	for page, text := range files(t, ".md") {
		for _, block := range blocks(t, text, "go") {
			snippet := squeezed(block.text)
			if snippets++; !slices.ContainsFunc(code, func(file string) bool { return strings.Contains(file, snippet) }) {
				t.Errorf("%s: this is in no Example and no program under examples:\n%s", page, block.text)
			}
		}
	}
	if snippets == 0 {
		t.Error("no page has a Go snippet")
	}
}

// anchors returns those of a page's headings, as GitHub spells them.
func anchors(page string) (all []string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(page, -1) {
		words := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), "")
		all = append(all, "#"+strings.ReplaceAll(words, " ", "-"))
	}
	return all
}

func TestLinksLeadToFiles(t *testing.T) {
	pages := files(t, ".md")
	for page, text := range pages {
		prose := regexp.MustCompile("(?s)```.*?```|`[^`]*`").ReplaceAllString(text, "")
		for _, link := range regexp.MustCompile(`\]\(([\w./-]*)(#[\w-]*)?\)`).FindAllStringSubmatch(prose, -1) {
			file := page
			if link[1] != "" {
				file = path.Join(path.Dir(page), link[1])
			}
			if _, err := fs.Stat(module, file); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if link[2] != "" && !slices.Contains(anchors(pages[file]), link[2]) {
				t.Errorf("%s: %s has no heading for %s", page, file, link[2])
			}
		}
		if strings.HasPrefix(page, "docs/") && !strings.Contains(pages["README.md"], "("+page+")") {
			t.Errorf("the README does not link to %s", page)
		}
	}
}

func TestPublicPackagesHaveAnExample(t *testing.T) {
	hasExample := map[string]bool{}
	for name, text := range files(t, ".go") {
		dir := path.Dir(name)
		if strings.Contains(name, "internal/") || strings.Contains(name, "testdata/") || strings.HasPrefix(name, "examples/") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, text, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		hasExample[dir] = hasExample[dir] || slices.ContainsFunc(file.Decls, func(d ast.Decl) bool {
			f, isFunc := d.(*ast.FuncDecl)
			return isFunc && strings.HasPrefix(f.Name.Name, "Example")
		})
	}
	for dir, has := range hasExample {
		if !has {
			t.Errorf("the package in %s has no Example", dir)
		}
	}
}
