package testcases

import (
	"strings"
	"testing"

	"github.com/samber/lo"
)

func TestLanguageOf(t *testing.T) {
	for want, files := range map[*Language]string{
		golang:         "a_test.go pkg/a_test.go",
		python:         "test_a.py pkg/a_test.py app/tests.py",
		optionalPython: "tests/a.py app/test/b/a.py a_tests.py",
		rust:           "src/lib.rs tests/a.rs",
		javaScript:     "a.test.js src/a.spec.tsx a_test.ts a.e2e-spec.ts a.cy.js test.mjs test-a.cjs test/a.js src/__tests__/deep/a.jsx",
		nil: "a.go a_test.go.off a_Test.go _a_test.go .a_test.go testdata/a_test.go pkg/_old/a_test.go tests/a.txt conftest.py " +
			"a.js latest.js a.test.off.js a.test.js.snap contest/a.ts test/a.json lib.rs.bak",
	} {
		for file := range strings.FieldsSeq(files) {
			if got := LanguageOf(file); got != want {
				t.Errorf("%s: got %+v, want %+v", file, got, want)
			}
		}
	}
}

// distinct leaves out the languages that count as another does.
var distinct = lo.Reject(Languages, func(l *Language, _ int) bool { return l.Optional })

// samples has, for each language, code with one test case and code with none. "´" stands for a backtick.
var samples = map[*Language]struct{ one, none []string }{
	golang: {
		one: []string{
			"func TestA(t *testing.T) { t.Run(\"b\", b) }", "func Test(t *testing.T) {}", "func Test_a(\n\tt *testing.T,\n) {}",
			"func (s *Suite) TestA() {}", "func FuzzA(f *testing.F) {}", "func ExampleA() {}", `ginkgo.It("works", func() {})`,
		},
		none: []string{
			"func TestMain(m *testing.M) {}", "func Testify() {}", "func testA(t *testing.T) {}", "func BenchmarkA(b *testing.B) {}",
			"// func TestA(t *testing.T) {}", "/*\nfunc TestA(t *testing.T) {}\n*/", "var a = ´\nfunc TestA(t *testing.T) {}\n\\´",
			`var a, b = '"', "/* \" ´"`, "var a = '´'", "var f func(int) TestKind", `XIt("rests", func() {})`,
		},
	},
	python: {
		one: []string{"def test_a():\n    pass", "class TestA:\n\tasync def testB(self): ...", "@mark.parametrize('a', [1, 2])\ndef test_a(a): ..."},
		none: []string{
			"def _test_a(): ...", "def attest(): ...", "# def test_a(): it's off", "\"\"\"\ndef test_a(): \"\n\"\"\"", "r'''\\'''\ndef test_a(): ...\n'''",
			`a = "'''" + '#' + ""`, "a = 'b\\\ndef test_a(): c'",
		},
	},
	javaScript: {
		one: []string{
			"it('a', () => {})", "test (\n  \"a\", async () => {})", "describe('a', () => { it(´b ${c}´, f) })", "test.only('a', f)",
			"it.concurrent.each([1, 2])('a', f)", "test.each´\na | ${1}\n´('a', f)", "it.each<Row>(rows)('a', f)", "Deno.test('a', f)",
			"a = b / c; it('a', f); d = e / 2", "a = <p>b</p>; it('a', f)",
		},
		none: []string{
			"it.skip('a', f)", "xit('a', f)", "test.todo('a')", "test.skip.each([1])('a', f)", "test.describe('a', f)", "test.describe.only('a', f)",
			"/a/.test('a')", "pattern\n  .test(a)", "submit(a)", "function test(a) {}", "import { it, test } from 'a'", "for (const it of a) it.b()",
			"// it('a', f)", "/* it('a', f) */", "a = \"it('a', f)\"", "a = ´\nit('a', f)\\´\n´", "a = ´${b({ c: ´}´ })} it('a', f)´",
			"a = /´/", "a = b.split(/[/*]/)", "return /\\/*´/", "a = <p>don't</p>",
		},
	},
	rust: {
		one: []string{
			"#[test]\nfn a() {}", "mod tests {\n    #[tokio::test(flavor = \"multi_thread\")]\n    async fn a() {}\n}",
			"#[rstest] fn a() {}", "#[wasm_bindgen_test] fn a() {}", "fn a<'b>() {} #[test] fn c() { d::<'static>() }",
		},
		none: []string{
			"#[cfg(test)]\nmod tests;", "#[attest] fn a() {}", "/// #[test]", "/* /* */ #[test] */", "let a = \"\n#[test]\\\"\";",
			`let a = r#"" #[test] "#;`, `let a = br"\";`, `let a = ['"', '\'', '\"', 'é'];`,
		},
	},
}

func count(l *Language, source string) int {
	return l.Count([]byte(strings.ReplaceAll(source, "´", "`")))
}

// Each sample is followed by every test case, which it would hide if it left a comment or a literal open.
func TestCount(t *testing.T) {
	for _, l := range distinct {
		tests := samples[l].one
		for own, sources := range [][]string{samples[l].none, tests} {
			for _, sample := range sources {
				source := sample + "\n" + strings.Join(tests, "\n")
				for _, saved := range []string{source, "\ufeff" + strings.ReplaceAll(source, "\n", "\r\n")} {
					if got := count(l, saved) - len(tests); got != own {
						t.Errorf("%s: %q has %d test cases, want %d", l.Name, sample, got, own)
					}
				}
			}
		}
	}
}

func TestAnIgnoredGoFileHasNoTests(t *testing.T) {
	if got := count(golang, "//go:build ignore\n\npackage a\nfunc TestA(t *testing.T) {}"); got != 0 {
		t.Errorf("got %d", got)
	}
}

// pieces are what the scanners look for. They could make a careless one take quadratic time, or read past the end.
var pieces = []string{`"`, `'`, "`", `\`, "/", "/*", "*/", "//\n", "#", "#[", "${", "{", "}", "(", "(/[", "r#", "\n", " ", ".", "::", "func", "func(", "def", "it", "test", "\xff"}

// Broken code hides no test that stands before it.
func FuzzCount(f *testing.F) {
	for _, piece := range pieces {
		f.Add(piece)
		f.Add(strings.Join(pieces, piece))
	}
	f.Fuzz(func(t *testing.T, broken string) {
		for _, l := range distinct {
			if count(l, samples[l].one[0]+"\n"+broken) < 1 {
				t.Errorf("%s: the test is not counted", l.Name)
			}
		}
	})
}

func BenchmarkRepeatedPieces(b *testing.B) {
	for _, l := range distinct {
		b.Run(l.Name, func(b *testing.B) {
			b.SetBytes(int64(len(pieces)) << 20)
			for b.Loop() {
				for _, piece := range pieces {
					l.Count([]byte(strings.Repeat(piece, 1<<20/len(piece))))
				}
			}
		})
	}
}
