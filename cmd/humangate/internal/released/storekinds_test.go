package released

import (
	"slices"
	"strconv"
	"testing"
	"unicode/utf8"

	"github.com/redis/go-redis/v9"

	"humangate/cmd/humangate/internal/rig"
	"humangate/forge/forgetest"
)

// storeKind is one of the places in which a bot can keep its state.
type storeKind struct {
	name string
	open func(t testing.TB, bot *rig.Bot) store // an empty one
}

var storeKinds = []storeKind{{"embedded", openEmbedded}, {"redis", openRedis}}

// store can be copied to a folder and back, while its bot is stopped.
type store interface {
	settings() []string
	save(dir string)
	restore(dir string)
	add(items []item)
}

// embeddedStore is the file alone. The mirrors beside it are fetched again.
type embeddedStore struct {
	t       testing.TB
	dataDir string
}

const embeddedFile = "humangate.db"

func openEmbedded(t testing.TB, bot *rig.Bot) store { return embeddedStore{t, bot.DataDir} }

func (e embeddedStore) settings() []string { return nil }

func (e embeddedStore) save(dir string) {
	write(e.t, read(e.t, e.dataDir, embeddedFile), dir, embeddedFile)
}

func (e embeddedStore) restore(dir string) {
	write(e.t, read(e.t, dir, embeddedFile), e.dataDir, embeddedFile)
}

// redisStore is saved as the commands that make it. An RDB file or a DUMP
// could not be loaded by an older Redis than the one that wrote it.
type redisStore struct {
	t      testing.TB
	server *rig.Redis
	client *redis.Client
}

const redisFile = "redis.json"

func openRedis(t testing.TB, _ *rig.Bot) store {
	server := rig.StartRedis(t)
	options, err := redis.ParseURL(server.URL)
	check(t, err)
	options.ReadTimeout = forgetest.Patience
	client := redis.NewClient(options)
	t.Cleanup(func() { check(t, client.Close()) })
	return redisStore{t, server, client}
}

func (r redisStore) settings() []string { return []string{r.server.Env()} }

func (r redisStore) save(dir string) {
	keys, err := r.client.Keys(r.t.Context(), "*").Result()
	check(r.t, err)
	slices.Sort(keys)
	var commands [][]string
	for _, key := range keys {
		commands = append(commands, r.commandsFor(key)...)
	}
	if slices.ContainsFunc(slices.Concat(commands...), func(word string) bool { return !utf8.ValidString(word) }) {
		r.t.Fatal("Redis holds bytes that are not text, which JSON would alter")
	}
	writeJSON(r.t, commands, dir, redisFile)
}

func (r redisStore) commandsFor(key string) (commands [][]string) {
	ctx := r.t.Context()
	// One transaction, so that a key can't expire between the answers. Only those for its type succeed.
	tx := r.client.TxPipeline()
	kind, life := tx.Type(ctx, key), tx.PTTL(ctx, key)
	text, hash, set := tx.Get(ctx, key), tx.HGetAll(ctx, key), tx.ZRangeWithScores(ctx, key, 0, -1)
	_, _ = tx.Exec(ctx) // each answer has its own error
	check(r.t, kind.Err())
	switch kind.Val() {
	case "none":
	case "string":
		commands = append(commands, []string{"SET", key, text.Val()})
	case "hash":
		for field, value := range hash.Val() {
			commands = append(commands, []string{"HSET", key, field, value})
		}
	case "zset":
		for _, z := range set.Val() {
			commands = append(commands, []string{"ZADD", key, strconv.FormatFloat(z.Score, 'f', -1, 64), z.Member.(string)})
		}
	default:
		r.t.Fatalf("%s is a %s, which can't be saved yet", key, kind.Val())
	}
	if life.Val() > 0 { // what is left of it, so the bot has always just stopped
		commands = append(commands, []string{"PEXPIRE", key, strconv.FormatInt(life.Val().Milliseconds(), 10)})
	}
	return commands
}

func (r redisStore) restore(dir string) {
	batch := r.client.Pipeline()
	for _, command := range readJSON[[][]string](r.t, dir, redisFile) {
		var words []any
		for _, word := range command {
			words = append(words, word)
		}
		batch.Do(r.t.Context(), words...)
	}
	_, err := batch.Exec(r.t.Context())
	check(r.t, err)
}

// lapsedRedis is restored without the keys that expire.
type lapsedRedis struct{ redisStore }

func openRedisMonthsLater(t testing.TB, bot *rig.Bot) store {
	return lapsedRedis{openRedis(t, bot).(redisStore)}
}

func (r lapsedRedis) restore(dir string) {
	r.redisStore.restore(dir)
	for _, command := range readJSON[[][]string](r.t, dir, redisFile) {
		if command[0] == "PEXPIRE" {
			check(r.t, r.client.Del(r.t.Context(), command[1]).Err())
		}
	}
}
