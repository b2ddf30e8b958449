package store

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
)

// onlyDeclaredKeys, put before a script, fails any of its calls whose key is not
// in KEYS. Hosted services do that, and a plain Redis doesn't.
const onlyDeclaredKeys = `
local declared, plain = {}, redis
for _, key in ipairs(KEYS) do declared[key] = true end
local redis = {call = function(command, key, ...)
  if not declared[key] then error(command .. ' of a key that is not declared') end
  return plain.call(command, key, ...)
end}
`

// strictScripts is a hook that runs every script under onlyDeclaredKeys. All the tests on Redis have it.
type strictScripts struct{}

func (strictScripts) DialHook(next redis.DialHook) redis.DialHook { return next }

func (strictScripts) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

func (strictScripts) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, cmd redis.Cmder) error {
		switch cmd.Name() {
		case "evalsha":
			return redis.ErrNoScript // so that its text is sent
		case "eval":
			cmd.Args()[1] = fmt.Sprint(onlyDeclaredKeys, cmd.Args()[1])
		}
		return next(ctx, cmd)
	}
}

func TestTheTestsCatchAKeyThatIsNotDeclared(t *testing.T) {
	t.Parallel()
	s := startRedis(t).store(longLease)
	exists := redis.NewScript(`return redis.call('EXISTS', 'k')`)
	s.ok(exists.Run(s.ctx, s.client(), []string{"k"}).Err())
	if err := exists.Run(s.ctx, s.client(), []string{"other"}).Err(); err == nil || !strings.Contains(err.Error(), "not declared") {
		t.Errorf("got %v", err)
	}
}
