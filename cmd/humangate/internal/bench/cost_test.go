package bench

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/redis/go-redis/v9"
)

// cpu is the time that each party has worked, in milliseconds.
type cpu struct {
	bot, git, redis float64
	standIn         float64 // with its own git processes, and the benchmark's polling
}

func ms(d time.Duration) float64 { return d.Seconds() * 1000 }

func (s *scene) cpu() cpu {
	var own, children syscall.Rusage
	if err := errors.Join(syscall.Getrusage(syscall.RUSAGE_SELF, &own), syscall.Getrusage(syscall.RUSAGE_CHILDREN, &children)); err != nil {
		s.Fatal(err)
	}
	standIn := time.Duration(own.Utime.Nano() + own.Stime.Nano() + children.Utime.Nano() + children.Stime.Nano())
	return cpu{ms(s.bot.CPU()), ms(s.bot.ChildrenCPU()), ms(s.redis.CPU()), ms(standIn)}
}

// cpuSince returns what has been used since before, divided by n.
func (s *scene) cpuSince(before cpu, n float64) cpu {
	now := s.cpu()
	return cpu{(now.bot - before.bot) / n, (now.git - before.git) / n, (now.redis - before.redis) / n, (now.standIn - before.standIn) / n}
}

// idle waits until the bot has rested for a second, and returns when that rest began. Unlike
// quiet, it also sees work that makes no request.
func (s *scene) idle() time.Time {
	const step = 50 * time.Millisecond
	rested, worked, requests := time.Now(), s.bot.CPU(), len(s.host.Requests())
	for time.Since(rested) < time.Second {
		time.Sleep(step)
		// At rest the bot still polls its queues, which costs it a tick of the clock now and then.
		if cpu, made := s.bot.CPU(), len(s.host.Requests()); cpu-worked > 10*time.Millisecond || made != requests {
			rested, worked, requests = time.Now(), cpu, made
		}
	}
	return rested
}

// stored returns the KB that Redis has in use for its keys and their values. Locks and the
// receipts of transactions, which are gone within minutes, are left out.
func (s *scene) stored() float64 {
	client, ctx := s.redis.Client(), s.Context()
	defer client.Close()
	keys, err := client.Keys(ctx, "*").Result()
	if err != nil {
		s.Fatal(err)
	}
	var sizes []*redis.IntCmd
	_, err = client.Pipelined(ctx, func(pipe redis.Pipeliner) error {
		for _, key := range keys {
			if !strings.HasPrefix(key, "humangate:receipt:") && !strings.HasPrefix(key, "humangate:lock:") {
				sizes = append(sizes, pipe.MemoryUsage(ctx, key, 0))
			}
		}
		return nil
	})
	if err != nil && !errors.Is(err, redis.Nil) { // Nil is a key that has just expired
		s.Fatal(err)
	}
	var bytes int64
	for _, size := range sizes {
		bytes += size.Val()
	}
	return float64(bytes) / 1000
}

// gitCounter is a folder for the front of the bot's PATH. Its git is a link to the
// real one, which costs nothing, except while count has a script there.
type gitCounter struct {
	*trial
	dir, git string
}

func newGitCounter(b *trial) gitCounter {
	git, err := exec.LookPath("git")
	if err != nil {
		b.Fatal(err)
	}
	c := gitCounter{b, b.TempDir(), git}
	c.point(git)
	return c
}

func (c gitCounter) env() string { return "PATH=" + c.dir + ":" + os.Getenv("PATH") }

func (c gitCounter) point(program string) {
	link := filepath.Join(c.dir, "git")
	if err := errors.Join(os.Symlink(program, link+".new"), os.Rename(link+".new", link)); err != nil {
		c.Fatal(err)
	}
}

// count returns how often the bot starts git during do.
func (c gitCounter) count(do func()) float64 {
	script, tally := filepath.Join(c.dir, "counting"), filepath.Join(c.dir, "tally")
	text := fmt.Sprintf("#!/bin/sh\necho >>%s\nexec %s \"$@\"\n", shellescape.Quote(tally), shellescape.Quote(c.git))
	if err := errors.Join(os.WriteFile(script, []byte(text), 0o700), os.WriteFile(tally, nil, 0o600)); err != nil {
		c.Fatal(err)
	}
	c.point(script)
	do()
	c.point(c.git)
	lines, err := os.ReadFile(tally)
	if err != nil {
		c.Fatal(err)
	}
	return float64(len(lines))
}
