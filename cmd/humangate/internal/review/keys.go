package review

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/samber/lo"

	"humangate/cmd/humangate/internal/cli"
	"humangate/gate"
)

const keysHelp = `  m          mark all that was shown as read, so that later gates leave it out until it changes
  m FILES    mark these files as read
  u FILES    take their marks off
  l          list the files, with their numbers and marks
  v          view what is unread
  v all      view the files that are marked as read too
  v FILES    view these files, with nothing folded
FILES is "all", or numbers from the list and patterns, as in: m 1-4 7 docs/ *_test.go`

// Ask puts a question until the answer is not one of the reading's own keys, which are
// m, u, l, v and ?. It returns that answer, trimmed, and "" at the end of input.
func (r *Reading) Ask(ctx context.Context, question string) (string, error) {
	if n := len(r.unmarked()); n > 0 {
		r.term.Notef("Approving marks all that was shown as read, however far you scrolled.")
		r.term.Notef("Not approving yet? m marks the %s shown as read, so that a later gate opens on what differs. ? has more keys.", cli.Count(n, "file"))
	} else {
		r.term.Notef("l lists the files, v views them, u takes a read mark off. ? has more keys.")
	}
	for {
		answer, err := r.term.Ask(ctx, question)
		if err != nil {
			return "", err
		}
		if isKey, err := r.press(ctx, answer); !isKey || err != nil {
			return answer, err
		}
	}
}

// press does what an answer asks for, if it is a key.
func (r *Reading) press(ctx context.Context, answer string) (isKey bool, err error) {
	m := keyAnswer.FindStringSubmatch(answer)
	if m == nil {
		return false, nil
	}
	key, named := strings.ToLower(m[1]), strings.TrimSpace(m[2])
	files, err := choose(r.files, named)
	switch {
	case key == "?":
		r.term.Println(keysHelp)
	case key == "l":
		return true, r.page(ctx, r.list)
	case err != nil:
		r.term.Notef("Nothing was done: %v. l lists the files.", err)
	case key == "m" && named == "":
		r.mark(r.seen(), true)
	case key == "u" && named == "":
		r.term.Notef("Say which marks to take off, as in: u 3, u docs/ or u all")
	case key != "v":
		r.mark(files, key == "m")
	case named == "" || strings.EqualFold(named, "all"):
		return true, r.show(ctx, named != "")
	default:
		return true, r.page(ctx, func(out *cli.Terminal) { r.writeOwn(out, files, true) })
	}
	return true, nil
}

func (r *Reading) mark(files []gate.File, read bool) {
	r.marks.set(files, read)
	r.term.Printf("Marked %s as %s. Unread: %d of %d.\n", cli.Count(len(files), "file"), lo.Ternary(read, "read", "unread"),
		len(r.files)-lo.CountBy(r.files, r.marks.has), len(r.files))
}

func (r *Reading) list(out *cli.Terminal) {
	width := len(strconv.Itoa(len(r.files)))
	for i, f := range r.files {
		state := lo.Ternary(r.marks.has(f), out.Green("read  "), "unread")
		out.Println(gate.MarkOrder(fmt.Sprintf("%*d  %s  %s", width, i+1, state, out.File(f))))
	}
}

var (
	keyAnswer   = regexp.MustCompile(`(?i)^([mulv?])((?:\s|\d).*)?$`)
	numberRange = regexp.MustCompile(`^(\d+)(?:-(\d+))?$`)
)

// choose returns those of files that text names, by their numbers from 1 or by patterns.
// Each word must name a file, since a slip should not pass for a mark.
func choose(files []gate.File, text string) ([]gate.File, error) {
	chosen := make([]bool, len(files))
	for _, word := range strings.FieldsFunc(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		names, err := namer(strings.Trim(word, "\"'`"), len(files))
		if err != nil {
			return nil, err
		}
		found := false
		for i, f := range files {
			if names(i+1, f) {
				chosen[i], found = true, true
			}
		}
		if !found {
			return nil, fmt.Errorf("%q matches no file of this change", word)
		}
	}
	return lo.Filter(files, func(_ gate.File, i int) bool { return chosen[i] }), nil
}

// namer returns the test of whether a word names a file, given with its number among count.
func namer(word string, count int) (func(int, gate.File) bool, error) {
	if strings.EqualFold(word, "all") {
		word = "*"
	}
	if m := numberRange.FindStringSubmatch(word); m != nil {
		first, _ := strconv.Atoi(m[1]) // one that is too long gives the largest int
		last, _ := strconv.Atoi(lo.CoalesceOrEmpty(m[2], m[1]))
		if first < 1 || last < first || last > count {
			return nil, fmt.Errorf("%s is not among the files, which are 1-%d", word, count)
		}
		return func(n int, _ gate.File) bool { return first <= n && n <= last }, nil
	}
	pattern, err := gate.ParsePattern(word)
	if err != nil {
		return nil, fmt.Errorf("%q is no pattern: %w", word, err)
	}
	return func(_ int, f gate.File) bool { return string(f.Path) == word || gate.Patterns{pattern}.Match(f.Path) }, nil
}
