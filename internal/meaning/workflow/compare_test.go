package workflow

import (
	"strings"
	"testing"
)

// inJob returns a workflow whose one job starts on line 3.
func inJob(lines string) string {
	return "jobs:\n  j:\n    " + strings.ReplaceAll(lines, "\n", "\n    ") + "\n"
}

// step returns a workflow whose one step starts on line 4.
func step(lines string) string { return inJob("steps:\n- " + strings.ReplaceAll(lines, "\n", "\n  ")) }

func TestVersionsOfToolsAndInTheEnvironment(t *testing.T) {
	checkEdits(t, ciPath, []edit{
		{"node-version", step("with: {node-version: 1}"), step("with: {node-version: 2.x}"), routine},
		{"go-version", step("with: {go-version: 1}"), step("with: {go-version: 2.x}"), routine},
		{"python-version", step("with: {python-version: 1}"), step("with: {python-version: 2.x}"), routine},
		{"java-version", step("with: {java-version: 1}"), step("with: {java-version: 2.x}"), routine},
		{"ruby-version", step("with: {ruby-version: 1}"), step("with: {ruby-version: 2.x}"), routine},
		{"dotnet-version", step("with: {dotnet-version: 1}"), step("with: {dotnet-version: 2.x}"), routine},
		{"toolchain", step("with: {toolchain: 1}"), step("with: {toolchain: 2.x}"), routine},
		{"quoted as it must be", step("with: {python-version: 3.9}"), step("with: {python-version: '3.10'}"), routine},
		{"not quoted", step("with: {python-version: 3.9}"), step("with: {python-version: 3.10}"), "line 4 has `3.10` without quotes, which YAML reads as another number"},
		{"a zero that does no harm", step("with: {dotnet-version: 6.0}"), step("with: {dotnet-version: 8.0}"), routine},
		{"octal", step("with: {node-version: 18}"), step("with: {node-version: 020}"), "line 4 has `020` without quotes, which YAML reads as another number"},
		{"lower", step("with: {node-version: 20.x}"), step("with: {node-version: 18.x}"), "line 4 lowers `jobs.j.steps[0].with.node-version` from `20.x` to `18.x`"},
		{"a channel", step("with: {toolchain: 1.70.0}"), step("with: {toolchain: nightly}"), "line 4 changes `jobs.j.steps[0].with.toolchain`"},
		{"from a channel", step("with: {toolchain: stable}"), step("with: {toolchain: 1.70.0}"), "line 4 changes `jobs.j.steps[0].with.toolchain`"},
		{"another input", step("with: {version: 1.0}"), step("with: {version: 2.0}"), "line 4 changes `jobs.j.steps[0].with.version`"},
		{"a list", step("with: {node-version: [1]}"), step("with: {node-version: [2]}"), "line 4 changes `jobs.j.steps[0].with.node-version[0]`"},
		{"a new input", step("with: {a: b}"), step("with: {a: b, go-version: 2}"), "line 4 adds `jobs.j.steps[0].with.go-version`"},
		{"VERSION", step("env: {VERSION: 1.2}"), step("env: {VERSION: 1.3.0}"), routine},
		{"MSRV", step("env: {MSRV: 1.2}"), step("env: {MSRV: 1.3.0}"), routine},
		{"GO_VERSION", step("env: {GO_VERSION: 1.2}"), step("env: {GO_VERSION: 1.3.0}"), routine},
		{"no dots", step("env: {API_VERSION: 1}"), step("env: {API_VERSION: 2}"), "line 4 changes `jobs.j.steps[0].env.API_VERSION`"},
		{"another variable", step("env: {CONVERSION: 1.2}"), step("env: {CONVERSION: 1.3}"), "line 4 changes `jobs.j.steps[0].env.CONVERSION`"},
		{"a command", step("env: {VERSION: 1.2}"), step("env: {VERSION: 1.3; sh}"), "line 4 changes `jobs.j.steps[0].env.VERSION`"},
		{"of a job", inJob("env: {VERSION: 1.2}"), inJob("env: {VERSION: 1.3}"), routine},
		{"of a service", inJob("services: {db: {env: {VERSION: 1.2}}}"), inJob("services: {db: {env: {VERSION: 1.3}}}"), routine},
		{"of a workflow", "env: {VERSION: 1.2}\njobs: {}", "env: {VERSION: 1.3}\njobs: {}", routine},
	})
}

func TestMatrix(t *testing.T) {
	checkEdits(t, ciPath, []edit{
		{"gains", inJob("strategy:\n  matrix: {py: [3.8, pypy]}"), inJob("strategy:\n  matrix: {py: [3.7, 3.8, '3.10', pypy]}"), routine},
		{"gains a major", inJob("strategy:\n  matrix: {node: [18]}"), inJob("strategy:\n  matrix: {node: [18, 20]}"), routine},
		{"rises", inJob("strategy:\n  matrix: {py: [3.7, 3.8]}"), inJob("strategy:\n  matrix: {py: [3.8, 3.9]}"), routine},
		{"rises in include", inJob("strategy:\n  matrix: {include: [{py: 3.8}]}"), inJob("strategy:\n  matrix: {include: [{py: 3.9}]}"), routine},
		{"rises in an object", inJob("strategy:\n  matrix: {env: [{py: 3.8}]}"), inJob("strategy:\n  matrix: {env: [{py: 3.9}]}"), routine},
		{"rises in exclude", inJob("strategy:\n  matrix: {exclude: [{py: 3.8}]}"), inJob("strategy:\n  matrix: {exclude: [{py: 3.9}]}"), "line 4 changes `jobs.j.strategy.matrix.exclude[0].py`"},
		{"a major rises", inJob("strategy:\n  matrix: {node: [18]}"), inJob("strategy:\n  matrix: {node: [20]}"), "line 4 changes `jobs.j.strategy.matrix.node[0]`"},
		{"falls", inJob("strategy:\n  matrix: {py: [3.9]}"), inJob("strategy:\n  matrix: {py: [3.8]}"), "line 4 lowers `jobs.j.strategy.matrix.py[0]` from `3.9` to `3.8`"},
		{"loses", inJob("strategy:\n  matrix: {py: [3.8, 3.9]}"), inJob("strategy:\n  matrix: {py: [3.8]}"), "it removes `jobs.j.strategy.matrix.py[1]`, which was on line 4"},
		{"loses one and gains two", inJob("strategy:\n  matrix: {py: [3.6]}"), inJob("strategy:\n  matrix: {py: [3.8, 3.9]}"), "it removes `jobs.j.strategy.matrix.py[0]`, which was on line 4"},
		{"loses one to a repeat", inJob("strategy:\n  matrix: {py: [3.8, 3.9]}"), inJob("strategy:\n  matrix: {py: [3.9, 3.9]}"), "line 4 replaces `3.8` with a version that the matrix already has"},
		{"gains a word", inJob("strategy:\n  matrix: {py: [3.8]}"), inJob("strategy:\n  matrix: {py: [3.8, x]}"), "line 4 adds `jobs.j.strategy.matrix.py[1]`"},
		{"a list of words gains", inJob("strategy:\n  matrix: {os: [linux]}"), inJob("strategy:\n  matrix: {os: [linux, 1.2]}"), "line 4 adds `jobs.j.strategy.matrix.os[1]`"},
		{"an empty list gains", inJob("strategy:\n  matrix: {py: []}"), inJob("strategy:\n  matrix: {py: [1.2]}"), "line 4 adds `jobs.j.strategy.matrix.py[0]`"},
		{"gains a misread number", inJob("strategy:\n  matrix: {py: [3.9]}"), inJob("strategy:\n  matrix: {py: [3.9, 3.10]}"), "line 4 has `3.10` without quotes, which YAML reads as another number"},
		{"include gains", inJob("strategy:\n  matrix: {include: [{py: 3.8}]}"), inJob("strategy:\n  matrix: {include: [{py: 3.8}, {py: 3.9}]}"), "line 4 adds `jobs.j.strategy.matrix.include[1]`"},
		{"an address", inJob("strategy:\n  matrix: {host: [10.0.0.1]}"), inJob("strategy:\n  matrix: {host: [11.0.0.1]}"), "line 4 changes `jobs.j.strategy.matrix.host[0]`"},
		{"gains an address", inJob("strategy:\n  matrix: {host: [1.2]}"), inJob("strategy:\n  matrix: {host: [1.2, 11.0.0.1]}"), "line 4 adds `jobs.j.strategy.matrix.host[1]`"},
		{"its keys swap", inJob("strategy:\n  matrix: {a: [x], b: [y]}"), inJob("strategy:\n  matrix: {b: [y], a: [x]}"), "line 4 changes the order of the keys in `jobs.j.strategy.matrix`"},
		{"a condition's version moves up the list", inJob("strategy:\n  matrix: {py: [3.7, 3.8]}\nsteps: [{if: matrix.py == '3.8'}]"), inJob("strategy:\n  matrix: {py: [3.8, 3.9]}\nsteps: [{if: matrix.py == '3.8'}]"), routine},
		{"only another list has it", inJob("strategy:\n  matrix: {a: [3.8], include: [{py: 3.8}]}\nsteps: [{if: matrix.py == '3.8'}]"), inJob("strategy:\n  matrix: {a: [3.8], include: [{py: 3.9}]}\nsteps: [{if: matrix.py == '3.8'}]"), "line 4 replaces `3.8` in the matrix, which line 5 still tests for"},
		{"a condition is left behind", inJob("strategy:\n  matrix: {py: [3.8]}\nsteps: [{if: matrix.py == '3.8'}]"), inJob("strategy:\n  matrix: {py: [3.9]}\nsteps: [{if: matrix.py == '3.8'}]"), "line 4 replaces `3.8` in the matrix, which line 5 still tests for"},
	})
}

func TestStepNames(t *testing.T) {
	checkEdits(t, ciPath, []edit{
		{"changed", step("name: a\nrun: x"), step("name: 'it''s é'\nrun: x"), routine},
		{"added", step("run: x"), step("name: a\nrun: x"), routine},
		{"removed", step("run: x\nname: a"), step("run: x"), routine},
		{"gains an expression", step("name: a"), step("name: ${{ secrets.A }}"), "line 4 changes `jobs.j.steps[0].name`"},
		{"loses an expression", step("name: ${{ a }}"), step("name: a"), "line 4 changes `jobs.j.steps[0].name`"},
		{"an escaped expression", step("name: a"), step("name: \"\\x24{{ secrets.A }}\""), "line 4 changes `jobs.j.steps[0].name`"},
		{"added with an expression", step("run: x"), step("run: x\nname: ${{ a }}"), "line 5 adds `jobs.j.steps[0].name`"},
		{"with a line end", step("name: a"), step("name: \"a\\n::error::b\""), "line 4 changes `jobs.j.steps[0].name`"},
		{"that looks like a step", step("name: a"), step("name: 'a''\n  - run: scan'"), "line 4 changes `jobs.j.steps[0].name`"},
		{"that swallows a key", step("name: a\nif: b\nrun: x"), step("name: \"a\nif: b\"\nrun: x"), "line 4 changes `jobs.j.steps[0].name`"},
		{"a mapping", step("name: a"), step("name: {a: b}"), "line 4 changes `jobs.j.steps[0].name`"},
		{"of a job", inJob("name: a"), inJob("name: b"), "line 3 changes `jobs.j.name`"},
		{"of a workflow", "name: a\njobs: {}", "name: b\njobs: {}", "line 1 changes `name`"},
	})
}

func TestAKeyCountsOnlyAtItsPlace(t *testing.T) {
	checkEdits(t, ciPath, []edit{
		{"name as an input", step("with: {name: a}"), step("with: {name: b}"), "line 4 changes `jobs.j.steps[0].with.name`"},
		{"uses as an input", step("with: {uses: a/b@v1}"), step("with: {uses: a/b@v2}"), "line 4 changes `jobs.j.steps[0].with.uses`"},
		{"env as an input", step("with: {env: {VERSION: 1.2}}"), step("with: {env: {VERSION: 1.3}}"), "line 4 changes `jobs.j.steps[0].with.env.VERSION`"},
		{"a variable as an input", step("with: {VERSION: 1.2}"), step("with: {VERSION: 1.3}"), "line 4 changes `jobs.j.steps[0].with.VERSION`"},
		{"an input as a variable", step("env: {go-version: 1.2}"), step("env: {go-version: 1.3}"), "line 4 changes `jobs.j.steps[0].env.go-version`"},
		{"a matrix in a step", step("strategy: {matrix: {a: [1.2]}}"), step("strategy: {matrix: {a: [1.3]}}"), "line 4 changes `jobs.j.steps[0].strategy.matrix.a[0]`"},
		{"uses in a script", step("run: |\n  uses: a/b@v1"), step("run: |\n  uses: a/b@v2"), "line 4 changes `jobs.j.steps[0].run`"},
		{"steps in a matrix", inJob("strategy:\n  matrix: {steps: [{name: a}]}"), inJob("strategy:\n  matrix: {steps: [{name: b}]}"), "line 4 changes `jobs.j.strategy.matrix.steps[0].name`"},
		{"a job called env", "jobs: {env: {VERSION: 1.2}}", "jobs: {env: {VERSION: 1.3}}", "line 1 changes `jobs.env.VERSION`"},
		{"an action's steps", "jobs: {}\nruns: {steps: [{name: a}]}", "jobs: {}\nruns: {steps: [{name: b}]}", "line 2 changes `runs.steps[0].name`"},
	})
}

func TestLayoutAndEverythingElse(t *testing.T) {
	checkEdits(t, ciPath, []edit{
		{"comments", step("run: x # a"), step("# b\n\nrun: x"), routine},
		{"quotes", step("run: x 1.2.3"), step("\"run\": 'x 1.2.3'"), routine},
		{"brackets", step("with: {a: b, c: d}"), step("with:\n     c: d\n     a: b"), routine},
		{"folding", step("if: a && b"), step("if: >-\n  a &&\n  b"), routine},
		{"the order of a step", step("id: a\nrun: x"), step("run: x\nid: a"), routine},
		{"indentation", step("run: |\n  a \"#\"\n  \tb"), step("run: |\n    a \"#\"\n    \tb"), routine},
		{"the key on", "on: push\njobs: {}", "---\n\"on\": push\njobs: {}\n...\n", routine},
		{"a file of comments", "# a\n", "# b\n", routine},
		{"a file commented out", "jobs: {}", "# jobs: {}", "line 1 changes the top level"},
		{"a file brought back", "# jobs: {}", "jobs: {}", "line 1 changes the top level"},
		{"another kind of file", "a: b", "a: b # c", "it is neither a workflow nor an action"},
		{"quotes on true", step("with: {a: true }"), step("with: {a: 'true'}"), "line 4 changes the quotes of `jobs.j.steps[0].with.a`, and so its type"},
		{"quotes on 3.10", step("with: {a: 3.10 }"), step("with: {a: '3.10'}"), "line 4 changes the quotes of `jobs.j.steps[0].with.a`, and so its type"},
		{"quotes on null", step("with: {a: null }"), step("with: {a: 'null'}"), "line 4 changes the quotes of `jobs.j.steps[0].with.a`, and so its type"},
		{"quotes on yes", step("with: {a: yes }"), step("with: {a: 'yes'}"), "line 4 changes the quotes of `jobs.j.steps[0].with.a`, and so its type"},
		{"quotes on Off", step("with: {a: Off }"), step("with: {a: 'Off'}"), "line 4 changes the quotes of `jobs.j.steps[0].with.a`, and so its type"},
		{"quotes on 0x1FFFFFFFFFFFFFFFFFF", step("with: {a: 0x1FFFFFFFFFFFFFFFFFF }"), step("with: {a: '0x1FFFFFFFFFFFFFFFFFF'}"), "line 4 changes the quotes of `jobs.j.steps[0].with.a`, and so its type"},
		{"quotes on 1e999", step("with: {a: 1e999 }"), step("with: {a: '1e999'}"), "line 4 changes the quotes of `jobs.j.steps[0].with.a`, and so its type"},
		{"quotes on 1:30", step("with: {a: 1:30 }"), step("with: {a: '1:30'}"), "line 4 changes the quotes of `jobs.j.steps[0].with.a`, and so its type"},
		{"quotes on 2020-01-01", step("with: {a: 2020-01-01 }"), step("with: {a: '2020-01-01'}"), "line 4 changes the quotes of `jobs.j.steps[0].with.a`, and so its type"},
		{"null for nothing", step("if:"), step("if: ''"), "line 4 changes the quotes of `jobs.j.steps[0].if`, and so its type"},
		{"quotes on a version", step("with: {go-version: 1.20}"), step("with: {go-version: '1.20'}"), "line 4 changes the quotes of `jobs.j.steps[0].with.go-version`, and so its type"},
		{"quotes on a key", step("with: {1.0: a}"), step("with: {'1.0': a}"), "line 4 changes the quotes of the key `jobs.j.steps[0].with.1.0`, and so its type"},
		{"the order of variables", step("env: {A: a, B: b}"), step("env: {B: b, A: a}"), "line 4 changes the order of the keys in `jobs.j.steps[0].env`"},
		{"the order of keys that are expressions", step("with: {'${{ a }}': a, b: b}"), step("with: {b: b, '${{ a }}': a}"), "line 4 changes the order of the keys in `jobs.j.steps[0].with`"},
		{"a comment in a script", step("run: |\n  a"), step("run: |\n  a\n  # ${{ b }}"), "line 4 changes `jobs.j.steps[0].run`"},
		{"a script folded", step("run: |\n  # a\n  b"), step("run: >\n  # a\n  b"), "line 4 changes `jobs.j.steps[0].run`"},
		{"a script that swallows a key", step("run: |\n  a\nif: b"), step("run: |\n  a\n  if: b"), "line 4 changes `jobs.j.steps[0].run`"},
		{"a script cut by a comment", step("run: a#b"), step("run: a #b"), "line 4 changes `jobs.j.steps[0].run`"},
		{"a permission", inJob("permissions:\n  contents: read"), inJob("permissions:\n  contents: write"), "line 4 changes `jobs.j.permissions.contents`"},
		{"a key removed", step("if: a\nrun: b"), step("run: b"), "it removes `jobs.j.steps[0].if`, which was on line 4"},
		{"a step added", inJob("steps:\n- run: a"), inJob("steps:\n- run: b\n- run: a"), "line 4 adds `jobs.j.steps[0]`"},
		{"steps swapped", inJob("steps: [run: a, run: b]"), inJob("steps: [run: b, run: a]"), "line 3 changes `jobs.j.steps[0].run`"},
		{"a scanner silenced", step("run: a"), step("run: a # zizmor: ignore[template-injection]"), "line 4 silences a scanner with `zizmor: ignore[template-injection]`"},
		{"a scanner that was silent", step("uses: a/b@v1 # nosemgrep"), step("uses: a/b@v2 # nosemgrep"), routine},
	})
}

func TestActions(t *testing.T) {
	checkEdits(t, ".github/actions/a/action.yml", []edit{
		{"a step", "runs: {steps: [{name: a, uses: a/b@v1, with: {go-version: 1}}]}", "runs: {steps: [{name: b, uses: a/b@v2, with: {go-version: 2}}]}", routine},
		{"a default", "runs: {}\ninputs: {go-version: {default: 1}}", "runs: {}\ninputs: {go-version: {default: 2}}", "line 2 changes `inputs.go-version.default`"},
		{"a workflow's steps", "runs: {}\njobs: {j: {uses: a/b@v1}}", "runs: {}\njobs: {j: {uses: a/b@v2}}", "line 2 changes `jobs.j.uses`"},
	})
}

func TestOtherFilesOfAnAction(t *testing.T) {
	checkEdits(t, ".github/actions/a/data.yml", []edit{
		{"a comment", "jobs: {}", "jobs: {} # a", "it is neither a workflow nor an action"},
	})
}
