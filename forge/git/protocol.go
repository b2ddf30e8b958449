package git

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/cenkalti/backoff/v5"
	"github.com/samber/lo"

	"humangate/forge"
	"humangate/gate"
	"humangate/internal/public"
)

// This file has the three exchanges that a mirror needs of git's wire protocol,
// version 2. See gitprotocol-v2(5).

// maxListBytes bounds a reply that is not a pack.
const maxListBytes = 64 << 20

var (
	errProtocol  = public.Cause("the server doesn't speak version 2 of git's protocol; check the forge's URL, and that no proxy drops the Git-Protocol header")
	errPackLimit = errors.New("the pack is over its limit")
)

// discover asks what the server can do for the repository.
func (r remote) discover(ctx context.Context) (service, error) {
	s := service{asked: r.URL, format: formatSHA1}
	err := r.request(ctx, strings.TrimSuffix(r.URL, "/")+"/info/refs?service=git-upload-pack", "", func(reply *bufio.Reader, at *url.URL) error {
		base := url.URL{Scheme: at.Scheme, Host: at.Host, Path: strings.TrimSuffix(at.Path, "/info/refs")}
		s.url = base.String() + "/git-upload-pack"
		var preamble, version2 bool
		visit := func(packet []byte) error {
			switch key, value, _ := strings.Cut(strings.TrimSpace(string(packet)), "="); key {
			case "# service":
				preamble = true
			case "version 2":
				version2 = true
			case "object-format":
				s.format = format(value)
			case "fetch":
				s.filter = slices.Contains(strings.Fields(value), "filter")
			}
			return nil
		}
		err := r.readPackets(reply, maxListBytes, visit)
		if err == nil && preamble && !version2 {
			err = r.readPackets(reply, maxListBytes, visit)
		}
		if err == nil && (!version2 || s.format != formatSHA1 && s.format != formatSHA256) {
			return backoff.Permanent(errProtocol)
		}
		return err
	})
	return s, err
}

// tips returns the commit of each of the branches that exists.
func (r remote) tips(ctx context.Context, branches []string) (map[string]string, error) {
	return r.listTips(ctx, branches, func(branch string) bool { return slices.Contains(branches, branch) })
}

// listTips returns the commit of each branch that starts with one of prefixes, and that keep accepts.
func (r remote) listTips(ctx context.Context, prefixes []string, keep func(branch string) bool) (tips map[string]string, err error) {
	args := lo.Map(prefixes, func(prefix string, _ int) string { return "ref-prefix refs/heads/" + prefix })
	err = r.request(ctx, r.service.url, r.command("ls-refs", args), func(reply *bufio.Reader, _ *url.URL) error {
		tips = map[string]string{}
		return r.readPackets(reply, maxListBytes, func(packet []byte) error {
			id, ref, _ := strings.Cut(strings.TrimSuffix(string(packet), "\n"), " ")
			if branch, ok := strings.CutPrefix(ref, "refs/heads/"); ok && keep(branch) {
				tips[branch] = id
			}
			return nil
		})
	})
	return tips, err
}

// download writes a pack: the wanted objects, and the commits and trees
// that they lead to and haves don't. Past most bytes it fails with errPackLimit.
func (r remote) download(ctx context.Context, pack *incoming, wants, haves []string, most int64) error {
	args := []string{"no-progress", "ofs-delta"}
	if r.service.filter {
		args = append(args, "filter blob:none")
	}
	for _, id := range wants {
		args = append(args, "want "+id)
	}
	for _, id := range haves {
		args = append(args, "have "+id)
	}
	return r.request(ctx, r.service.url, r.command("fetch", append(args, "done")), func(reply *bufio.Reader, _ *url.URL) error {
		if err := pack.discard(); err != nil { // what an earlier try has written
			return backoff.Permanent(err)
		}
		return r.readPack(reply, pack, most)
	})
}

func (r remote) readPack(reply *bufio.Reader, pack io.Writer, most int64) error {
	const data, failure = 1, 3 // side bands
	begun := false
	err := r.readPackets(reply, most, func(packet []byte) error {
		switch {
		case !begun && bytes.HasPrefix(packet, []byte("shallow ")):
			return backoff.Permanent(public.Cause("the forge's copy of the repository is shallow; push its whole history"))
		case !begun:
			begun = string(bytes.TrimSpace(packet)) == "packfile"
		case packet[0] == data:
			_, err := pack.Write(packet[1:])
			return backoff.Permanent(err)
		case packet[0] == failure:
			return r.said(packet[1:])
		}
		return nil
	})
	if err == nil && !begun {
		return errors.New("the git server sent no pack")
	}
	return err
}

// command encodes a request.
func (r remote) command(name string, args []string) string {
	var b strings.Builder
	packet := func(line string) { fmt.Fprintf(&b, "%04x%s\n", len(line)+5, line) }
	packet("command=" + name)
	if r.service.format != formatSHA1 {
		packet("object-format=" + string(r.service.format))
	}
	b.WriteString("0001")
	for _, arg := range args {
		packet(arg)
	}
	return b.String() + "0000"
}

// readPackets visits each packet that has content, up to the next flush packet.
func (r remote) readPackets(reply io.Reader, most int64, visit func([]byte) error) error {
	var head [4]byte
	var packet []byte
	for {
		if _, err := io.ReadFull(reply, head[:]); err != nil {
			return fmt.Errorf("reading from the git server: %w", unexpected(err))
		}
		size, err := strconv.ParseUint(string(head[:]), 16, 16)
		if most -= max(int64(size), 4); err != nil {
			return backoff.Permanent(errProtocol)
		} else if most < 0 {
			return backoff.Permanent(errPackLimit)
		}
		if size == 0 {
			return nil
		} else if size <= 4 {
			continue
		}
		packet = slices.Grow(packet[:0], int(size))[:size-4]
		if _, err := io.ReadFull(reply, packet); err != nil {
			return fmt.Errorf("reading from the git server: %w", unexpected(err))
		}
		if message, refused := bytes.CutPrefix(packet, []byte("ERR ")); refused {
			return backoff.Permanent(r.said(message))
		}
		if err := visit(packet); err != nil {
			return err
		}
	}
}

// said turns the server's words into an error.
func (r remote) said(message []byte) error {
	text := strings.TrimSpace(string(message))
	if r.Password != "" {
		text = strings.ReplaceAll(text, r.Password, "(token)")
	}
	err := fmt.Errorf("the git server said: %.200s", gate.Visible(text))
	if strings.Contains(text, "not our ref") {
		return fmt.Errorf("%w: %w", forge.ErrNotFound, err)
	}
	return err
}
