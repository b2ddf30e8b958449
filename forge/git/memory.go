package git

// memory is what a store remembers of its objects, beyond the objects themselves.
type memory struct{}

func newMemory() *memory { return &memory{} }
