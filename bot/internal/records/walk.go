package records

import (
	"context"
	"iter"
	"time"

	"humangate/bot/internal/store"
)

// Period selects, in a list that goes by time, the entries from since to just
// before until. A zero time leaves that end open.
func Period(since, until time.Time) (span store.Span) {
	if !since.IsZero() {
		span.After = Stamp(since)
	}
	if !until.IsZero() {
		span.Before = Stamp(until)
	}
	return span
}

// Walk yields a span of the list, which it reads span.Limit entries at a time,
// so that a long one needs little memory. It ends after an error.
func (l List[T]) Walk(ctx context.Context, s store.Store, span store.Span) iter.Seq2[Item[T], error] {
	return walk(span, func(span store.Span) ([]Item[T], error) { return l.Range(ctx, s, span) })
}

func walk[T any](span store.Span, read func(store.Span) ([]Item[T], error)) iter.Seq2[Item[T], error] {
	if span.Limit == 0 {
		span.Limit = 500
	}
	return func(yield func(Item[T], error) bool) {
		for span := span; ; {
			items, err := read(span)
			if err != nil {
				yield(Item[T]{}, err)
				return
			}
			for _, item := range items {
				if !yield(item, nil) {
					return
				}
			}
			if len(items) < span.Limit {
				return
			}
			span = Past(span, items[len(items)-1].Key)
		}
	}
}

// Past returns what is left of span after the entry with that key.
func Past(span store.Span, key string) store.Span {
	switch {
	case !span.Reverse:
		span.After = max(span.After, key)
	case span.Before == "" || key < span.Before:
		span.Before = key
	}
	return span
}
