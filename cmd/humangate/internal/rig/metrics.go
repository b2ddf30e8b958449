package rig

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// Get asks one of the bot's routes, with no token, and returns the reply.
func (b *Bot) Get(path string) (code int, body string) {
	b.t.Helper()
	resp, err := probe.Get(b.URL + path)
	if err != nil {
		b.t.Fatal(err)
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	if err != nil {
		b.t.Fatal(err)
	}
	return resp.StatusCode, string(text)
}

// Metric returns the sum of the series humangate_NAME that have all the labels,
// each written as in `method="POST"`.
func (b *Bot) Metric(name string, labels ...string) (sum float64) {
	b.t.Helper()
	_, page := b.Get("/metrics")
	for line := range strings.Lines(page) {
		series, text, _ := strings.Cut(strings.TrimSpace(line), " ")
		has, rest, _ := strings.Cut(strings.TrimSuffix(series, "}"), "{")
		lacks := func(label string) bool { return !slices.Contains(strings.Split(rest, ","), label) }
		if has != "humangate_"+name || slices.ContainsFunc(labels, lacks) {
			continue
		}
		value, err := strconv.ParseFloat(text, 64)
		if err != nil {
			b.t.Fatal(err)
		}
		sum += value
	}
	return sum
}

// WaitMetric waits until Metric is at least least.
func (b *Bot) WaitMetric(least float64, name string, labels ...string) {
	b.t.Helper()
	Eventually(b.t, func() error {
		if value := b.Metric(name, labels...); !(value >= least) { // NaN is not
			return fmt.Errorf("humangate_%s%v is %v, not %v or more", name, labels, value, least)
		}
		return nil
	})
}
