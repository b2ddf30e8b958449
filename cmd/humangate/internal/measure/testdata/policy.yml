routine: [workflows, lockfiles, notes, versions, go-vendor]
light: [test/, tests/, __tests__/, __fixtures__/, testdata/, "*_test.go", "*.test.*", "*.spec.*", "test_*.py",
        "*.snap", "*.golden", "*.md", "*.rst", "*.png", "*.jpg", "*.jpeg", "*.gif", LICENSE, NOTICE]
guards: [agent-files, install-scripts, dependency-sources, binaries, removed-tests, huge-files]
