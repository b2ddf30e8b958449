package git

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/samber/lo"

	"humangate/gate"
	"humangate/internal/meaning"
	"humangate/internal/meaning/rule"
)

// merges is the files of one change that were merged with the target's versions,
// for the rules to read. The store remembers their ids, but not their content.
type merges struct {
	sides    map[string]meaning.Sides // by the id of the result
	contents map[string][]byte
}

func sidesKey(s meaning.Sides) string { return s.Base + s.Target + s.Head }

// ids returns the id of each merge, or "" where there is none.
func (m *merges) ids(s *source, all []meaning.Sides) []string {
	known := make(map[meaning.Sides]string, len(all))
	for _, sides := range all {
		if id, ok := s.repo.known.mergedIDs.Get(sidesKey(sides)); ok {
			known[sides] = id
		}
	}
	known = lo.Assign(known, m.run(s, lo.Reject(all, func(sides meaning.Sides, _ int) bool { return lo.HasKey(known, sides) })))
	m.sides = lo.OmitByKeys(lo.Invert(known), []string{""})
	return lo.Map(all, func(sides meaning.Sides, _ int) string { return known[sides] })
}

func (m *merges) made(id string) bool { return lo.HasKey(m.sides, id) }

// blob returns a result. If it was only remembered, all such are merged again.
func (m *merges) blob(s *source, id string, most int64) ([]byte, error) {
	if !lo.HasKey(m.contents, id) {
		m.run(s, lo.Values(lo.OmitByKeys(m.sides, lo.Keys(m.contents))))
	}
	switch content, ok := m.contents[id]; {
	case !ok:
		delete(m.sides, id) // so that it isn't tried again
		return nil, rule.ErrMissing
	case int64(len(content)) > most:
		return nil, rule.ErrTooLarge
	default:
		return content, nil
	}
}

// run merges those of all whose blobs can be read, and keeps the results.
func (m *merges) run(s *source, all []meaning.Sides) map[meaning.Sides]string {
	s.closeBlobs()
	all = lo.Filter(all, func(x meaning.Sides, _ int) bool {
		return s.canRead(x.Base) && s.canRead(x.Target) && s.canRead(x.Head)
	})
	if len(all) == 0 {
		return nil
	}
	ids, contents, err := s.repo.mergeFiles(s.ctx, all)
	if s.failed(err) {
		return nil
	}
	m.contents = lo.Assign(m.contents, contents)
	made := make(map[meaning.Sides]string, len(all))
	for i, sides := range all {
		made[sides] = ids[i]
		s.repo.known.mergedIDs.Add(sidesKey(sides), ids[i])
	}
	return made
}

// mergeFiles merges each file by itself, as a forge's merge would. It returns
// the id of each result, or "" for a conflict, and the contents by id.
func (r *Repo) mergeFiles(ctx context.Context, all []meaning.Sides) (ids []string, contents map[string][]byte, err error) {
	side := func(id func(meaning.Sides) string) []entry {
		return lo.Map(all, func(s meaning.Sides, n int) entry { return entry{modeFile, id(s), gate.Path(pairName(n))} })
	}
	ids, contents = make([]string, len(all)), map[string][]byte{}
	return ids, contents, r.inSandbox(formatOf(all[0].Base), func(b *sandbox) error {
		tree, conflicting, err := r.mergeTrees(ctx, b, side(func(s meaning.Sides) string { return s.Base }),
			side(func(s meaning.Sides) string { return s.Target }), side(func(s meaning.Sides) string { return s.Head }))
		if err != nil {
			return err
		}
		conflicts := lo.Keyify(conflicting)
		clean := slices.DeleteFunc(lo.Range(len(all)), func(n int) bool { return lo.HasKey(conflicts, pairName(n)) })
		if len(clean) == 0 {
			return nil
		}
		names := lo.Map(clean, func(n, _ int) string { return tree + ":" + pairName(n) })
		return r.run(ctx, command{in: b, budget: blobBudget, args: []string{"cat-file", "--batch", "--buffer"}, stdin: lines(names)}, func(out *bufio.Reader) error {
			for _, n := range clean {
				var size int
				if _, err := fmt.Fscanf(out, "%s blob %d\n", &ids[n], &size); err != nil {
					return fmt.Errorf("reading a merged file: %w", unexpected(err))
				}
				content := make([]byte, size+len("\n"))
				if _, err := io.ReadFull(out, content); err != nil {
					return unexpected(err)
				}
				contents[ids[n]] = content[:size]
			}
			return nil
		})
	})
}
