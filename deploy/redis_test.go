// Package deploy tests the files that deploy the bot.
package deploy

import (
	"os"
	"regexp"
	"testing"

	"github.com/dustin/go-humanize"
)

func TestRedisRefusesWritesBeforeItsContainerIsKilled(t *testing.T) {
	settings := regexp.MustCompile(`(?s)--maxmemory,? (\d+)mb,? --maxmemory-policy,? noeviction.*?(?:mem_limit: |limits: \{memory: )(\d+[GgMm])`)
	for _, name := range []string{"compose/compose.yaml", "kubernetes/redis.yaml"} {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		found := settings.FindStringSubmatch(string(text))
		if found == nil {
			t.Fatalf("%s lacks maxmemory, noeviction or the container's limit", name)
		}
		most, _ := humanize.ParseBytes(found[1] + "MiB")
		if limit, err := humanize.ParseBytes(found[2] + "iB"); err != nil || 2*most > limit {
			t.Errorf("%s gives Redis %s MiB under a limit of %s: %v", name, found[1], found[2], err)
		}
	}
}
