// Measure is `make measure`: it runs the built program over clones of public
// repositories, and prints how much of their history gates. A missed target is
// marked; a wrong verdict or a missing clone fails. docs/calibrate.md has the method.
package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"text/tabwriter"
	"time"

	"github.com/samber/lo"
)

var (
	//go:embed testdata/meaning.json
	corpusText []byte
	//go:embed testdata/policy.yml
	policyText []byte
)

// The targets: percent of all commits, and the time for one repository.
const (
	initTarget, policyTarget = 11.5, 12.5
	timeTarget               = 3 * time.Second
)

// corpus is the repositories, each at the commit where its replay ends, and some verdicts that are known.
type corpus struct {
	Repositories []repository
	Cases        []knownCase
}

type repository struct{ Repo, Commit string }

type knownCase struct{ Repo, Commit, Default, Want, Why string }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:])
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) (err error) {
	if len(args) != 2 || args[1] == "" {
		return errors.New("name the folder that holds the clones: make measure CLONES=DIR")
	}
	var c corpus
	if err := json.Unmarshal(corpusText, &c); err != nil {
		return err
	}
	program, err := filepath.Abs(args[0])
	if err != nil {
		return err
	}
	clones, err := findClones(ctx, args[1], c.Repositories)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "humangate-measure-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()

	results := map[string]result{}
	for _, r := range c.Repositories {
		fmt.Fprintln(os.Stderr, "Replaying", r.Repo)
		if results[r.Repo], err = measure(ctx, program, clones[r.Repo], r.Commit, filepath.Join(scratch, r.Commit)); err != nil {
			return fmt.Errorf("%s: %w", r.Repo, err)
		}
	}
	if err := show(c.Repositories, results); err != nil {
		return err
	}
	wrong := lo.FilterMap(c.Cases, func(k knownCase, _ int) (error, bool) {
		err := results[k.Repo].check(k)
		return err, err != nil
	})
	fmt.Printf("\n%d of %d cases come out as listed.\n", len(c.Cases)-len(wrong), len(c.Cases))
	return errors.Join(wrong...)
}

// show prints the table of docs/calibrate.md.
func show(repositories []repository, results map[string]result) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 1, ' ', 0)
	row := func(cells ...string) {
		for _, cell := range cells {
			fmt.Fprintf(table, "| %s\t", cell)
		}
		fmt.Fprintln(table, "|")
	}
	tenths := func(n float64) string { return fmt.Sprintf("%.1f", n) }
	row("repository", "commit", "default", "`init`", "its threshold", "fixed policy", "seconds", "CPU seconds")
	row("---", "---", "---", "---", "---", "---", "---", "---")
	for _, repo := range repositories {
		r := results[repo.Repo]
		row(repo.Repo, repo.Commit[:7], tenths(percent(r.byDefault)), tenths(percent(r.byInit)), fmt.Sprint(r.byInit.Threshold),
			tenths(percent(r.byPolicy)), tenths(r.byPolicy.wall.Seconds()), tenths(r.byPolicy.cpu.Seconds()))
	}
	all := func(of func(result) report) float64 {
		return percent(lo.MapToSlice(results, func(_ string, r result) report { return of(r) })...)
	}
	byInit, byPolicy := all(func(r result) report { return r.byInit }), all(func(r result) report { return r.byPolicy })
	row("all", "", tenths(all(func(r result) report { return r.byDefault })), tenths(byInit), "", tenths(byPolicy), "", "")

	slowest := lo.Max(lo.MapToSlice(results, func(_ string, r result) time.Duration { return r.byPolicy.wall }))
	target := func(what string, got, most float64) {
		fmt.Fprintf(table, "%s\t%.2f\t≤ %v\t%s\n", what, got, most, lo.Ternary(got > most, "MISSED", ""))
	}
	fmt.Fprintln(table)
	target("percent gated under init's policies", byInit, initTarget)
	target("percent gated under the fixed policy", byPolicy, policyTarget)
	target("seconds for the slowest replay", slowest.Seconds(), timeTarget.Seconds())
	return table.Flush()
}

func percent(reports ...report) float64 {
	return 100 * float64(lo.SumBy(reports, func(r report) int { return r.Gated })) / float64(lo.SumBy(reports, func(r report) int { return r.Commits }))
}
