package git

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
)

// catFile gives blobs one at a time, for a reader that learns from each what it needs
// next. It starts git for the first that can't be read in process. From then until
// it is closed it holds one of the store's slots, so close it before running git again.
type catFile struct {
	store *store
	quick quickBlobs

	ask      *os.File // git's standard input; nil while there is no process
	out      *bufio.Reader
	finished chan struct{} // closed to give out back
	ended    chan error
}

func (c *catFile) start(ctx context.Context) error {
	stdin, ask, err := os.Pipe()
	if err != nil {
		return err
	}
	started, finished, ended := make(chan *bufio.Reader), make(chan struct{}), make(chan error, 1)
	go func() {
		ended <- c.store.run(ctx, command{args: []string{"cat-file", "--batch"}, pipe: stdin, budget: blobBudget}, func(out *bufio.Reader) error {
			started <- out
			<-finished
			_, err := out.WriteTo(io.Discard)
			return err
		})
	}()
	select {
	case c.out = <-started:
		c.ask, c.finished, c.ended = ask, finished, ended
		return stdin.Close()
	case err := <-ended:
		return errors.Join(err, stdin.Close(), ask.Close())
	}
}

// read returns a blob that the store has, or nil if it has more than most bytes.
func (c *catFile) read(ctx context.Context, id string, most int64) (content []byte, err error) {
	switch shared, err := c.quick.read(ctx, c.store, id); {
	case err == nil && int64(len(shared)) <= most:
		return append([]byte{}, shared...), nil
	case !declined(err):
		return nil, err
	}
	if c.ask == nil {
		if err := c.start(ctx); err != nil {
			return nil, err
		}
	}
	if _, err := c.ask.WriteString(id + "\n"); err != nil {
		return nil, err
	}
	o, err := readObject(c.out, id)
	if err != nil {
		return nil, err
	}
	if o.kind != kindBlob {
		return nil, c.store.damaged(id)
	}
	if o.size <= most {
		content = make([]byte, o.size)
		if _, err := io.ReadFull(c.out, content); err != nil {
			return nil, unexpected(err)
		}
	}
	_, err = c.out.Discard(int(o.size) - len(content) + len("\n"))
	return content, unexpected(err)
}

// close ends the process, if there is one, and says why it failed if it did.
func (c *catFile) close() error {
	if c.ask == nil {
		return nil
	}
	err := c.ask.Close()
	c.ask = nil
	close(c.finished)
	return errors.Join(<-c.ended, err)
}
