package bench

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"humangate/cmd/humangate/internal/rig"
)

const hookSecret = "the secret of the benchmark"

// BenchmarkStalledSenders has unsigned connections stop just short of a request's end, or send it all.
func BenchmarkStalledSenders(b *testing.B) { inTurn(b, stalledSenders) }

func stalledSenders(b *trial) {
	noGitea := httptest.NewServer(http.NotFoundHandler()) // only its hook is needed
	defer noGitea.Close()
	body := func(size int) []byte {
		return append(fmt.Appendf(nil, "POST /hooks/github HTTP/1.1\r\nHost: bot\r\nContent-Length: %d\r\n\r\n", size), make([]byte, size-1)...)
	}
	headers := []byte("POST /hooks/github HTTP/1.1\r\n")
	for i := 0; len(headers) < 60<<10; i++ {
		headers = fmt.Appendf(headers, "%x:\r\n", i)
	}
	form := fmt.Appendf(nil, "POST /hooks/gitea HTTP/1.1\r\nHost: bot\r\nContent-Type: application/x-www-form-urlencoded\r\n"+
		"Content-Length: %d\r\n\r\npayload=+%s", 25<<20, strings.Repeat("a", 25<<20-len("payload=+")))
	for _, load := range []struct {
		what    string
		senders int
		request []byte
	}{
		{"1,000 stalled in 1 MiB", 1000, body(1 << 20)},
		{"40 stalled in 25 MiB", 40, body(25 << 20)},
		{"1,000 stalled in 60 KiB of headers", 1000, headers},
		{"40 whole forms of 25 MiB", 40, form},
	} {
		bot := rig.NewBot(b, rig.GitHub(b))
		bot.Program = b.path
		bot.Start("HUMANGATE_GITHUB_WEBHOOK_SECRET="+hookSecret,
			"HUMANGATE_GITEA_URL="+noGitea.URL, "HUMANGATE_GITEA_TOKEN=not-used-by-anything", "HUMANGATE_GITEA_WEBHOOK_SECRET="+hookSecret)
		stall(b.B, strings.TrimPrefix(bot.URL, "http://"), load.senders, load.request)
		accepted, began := 0.0, time.Now()
		for _, size := range []int{2, 25 << 20} {
			if bot.Deliver("/hooks/github", signed(size)) == http.StatusAccepted {
				accepted++
			}
		}
		took := time.Since(began)
		b.atMost(load.what+": peak memory (MiB)", bot.Memory().Peak, 512)
		b.atLeast("  of a small and a 25 MiB delivery, accepted", accepted, 2)
		b.atMost("  both within (s)", took.Seconds(), 5)
		bot.Kill()
	}
}

// stall returns when each sender has sent the request, or can send no more.
func stall(b *testing.B, address string, senders int, request []byte) {
	var sending sync.WaitGroup
	for range senders {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			b.Fatal(err)
		}
		b.Cleanup(func() { conn.Close() })
		sending.Go(func() { _, _ = conn.Write(request) }) // the bot may close it
	}
	sending.Wait()
	time.Sleep(time.Second) // for the bot to read what the kernel has taken
}

// signed returns a delivery of an event that the bot doesn't use.
func signed(size int) rig.Delivery {
	body := append([]byte("{}"), bytes.Repeat([]byte(" "), size-2)...)
	mac := hmac.New(sha256.New, []byte(hookSecret))
	mac.Write(body)
	return rig.Delivery{Body: body, Header: http.Header{"X-Github-Event": {"star"}, "X-Hub-Signature-256": {fmt.Sprintf("sha256=%x", mac.Sum(nil))}}}
}
