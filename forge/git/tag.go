package git

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"humangate/forge"
	"humangate/gate"
)

// maxTagListBytes bounds the tags that start with the wanted one's name: about 70,000.
const maxTagListBytes = 8 << 20

// Tag asks a server what a tag of any repository points to, through any
// annotations. It needs no mirror, and as a rule one request. Its error wraps
// [forge.ErrNotFound] if the repository or the tag is not there,
// [forge.ErrForbidden], a [*forge.LimitedError] or [ErrTooLarge].
func (m *Mirrors) Tag(ctx context.Context, at forge.Remote, tag string) (id string, err error) {
	if !isRefName(tag) {
		return "", fmt.Errorf(`"%.80s" is not a tag's name: %w`, gate.Visible(tag), forge.ErrNotFound)
	}
	ref := "refs/tags/" + tag
	args := []string{"peel", "ref-prefix " + ref}
	// Asking first what the server can do would double the time, so that is guessed.
	r := remote{Remote: at, client: m.client, stall: m.limits.stall, service: service{url: at.URL + "/git-upload-pack", format: formatSHA1}}
	read := func(reply *bufio.Reader, _ *url.URL) (err error) {
		id, err = r.readPeeled(reply, ref)
		return err
	}
	if err = r.try(ctx, r.service.url, r.command("ls-refs", args), read); mayBeWrongGuess(err) {
		if r.service, err = r.discover(ctx); err == nil {
			err = r.request(ctx, r.service.url, r.command("ls-refs", args), read)
		}
	}
	switch {
	case errors.Is(err, errPackLimit):
		return "", fmt.Errorf("%w: the list of tags has more than %d MiB", ErrTooLarge, maxTagListBytes>>20)
	case err != nil:
		return "", err
	case id == "":
		return "", fmt.Errorf("tag %s: %w", gate.Visible(tag), forge.ErrNotFound)
	}
	return id, checkIDs(id)
}

// mayBeWrongGuess reports whether a failure may come of a renamed repository or another object format.
func mayBeWrongGuess(err error) bool {
	_, limited := errors.AsType[*forge.LimitedError](err)
	return err != nil && !limited && !errors.Is(err, forge.ErrNotFound) && !errors.Is(err, forge.ErrForbidden) && !errors.Is(err, errPackLimit)
}

// readPeeled returns what exactly ref leads to in a list of refs, or "".
func (r remote) readPeeled(reply *bufio.Reader, ref string) (id string, err error) {
	err = r.readPackets(reply, maxTagListBytes, func(packet []byte) error {
		fields := strings.Split(strings.TrimSuffix(string(packet), "\n"), " ")
		if len(fields) < 2 || fields[1] != ref {
			return nil
		}
		id = fields[0]
		for _, attribute := range fields[2:] {
			if peeled, ok := strings.CutPrefix(attribute, "peeled:"); ok {
				id = peeled
			}
		}
		return nil
	})
	return id, err
}
