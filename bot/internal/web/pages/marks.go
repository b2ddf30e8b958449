package pages

import (
	"github.com/samber/lo"

	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/gate"
	"humangate/internal/reading"
)

func (p *Pages) markRoutes() []route { return nil }

// readerOf returns whose marks count on g's page.
func readerOf(r *request, g *shownGate) records.Reader {
	return records.Reader{Repo: g.place.RepoID, UserID: r.visitor.ID}
}

// filesRead returns how many of the gate's files the visitor has marked as read.
func filesRead(r *request, s store.Store, g *shownGate) (*gate.FilesRead, error) {
	marks, err := readerOf(r, g).Marks(r.ctx, s)
	if err != nil {
		return nil, err
	}
	marked := lo.CountBy(g.Change.Files, func(f gate.File) bool { return lo.HasKey(marks, reading.MarkOf(f)) })
	return &gate.FilesRead{Marked: marked, Of: len(g.Change.Files)}, nil
}
