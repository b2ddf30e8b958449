package config

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/alecthomas/kong"
)

// Every secret in these tests holds hush.
const (
	hush   = "hunter2"
	gitea  = "GITEA_URL=https://gitea.example.com|GITEA_TOKEN=hunter2|GITEA_WEBHOOK_SECRET=hunter2-0123456789|"
	github = "GITHUB_TOKEN=hunter2|GITHUB_WEBHOOK_SECRET=hunter2-0123456789|"
	mailed = "SMTP_URL=smtp://user:hunter2@mail.example.com|MAIL_FROM=gate@example.com|MAIL_TO=maintainer@example.com|"
)

// load does what serve does, with only the variables in env: NAME=value|..., without their prefix.
func load(t *testing.T, env string, args ...string) (*Server, []string, error) {
	t.Helper()
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, prefix) {
			t.Setenv(name, "")
		}
	}
	for variable := range strings.SplitSeq(env, "|") {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(prefix+name, value)
	}
	s := new(Server)
	if _, err := kong.Must(s).Parse(args); err != nil {
		return s, nil, err
	}
	warnings, err := s.Load()
	return s, warnings, err
}

func mustLoad(t *testing.T, env string, args ...string) *Server {
	t.Helper()
	s, warnings, err := load(t, env, args...)
	if err != nil || len(warnings) > 0 {
		t.Fatalf("%s: %v, with the warnings %q", env, err, warnings)
	}
	return s
}

func saved(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAMissingOrContradictorySettingIsOneLineThatNamesItAndNoSecret(t *testing.T) {
	for env, want := range map[string]string{
		"":                                    "GITEA_URL is not set, nor is",
		gitea + "GITEA_URL=":                  "GITEA_URL is not set, and HUMANGATE_GITEA_TOKEN needs it",
		gitea + "GITEA_TOKEN= ":               "GITEA_TOKEN is not set",
		gitea + "GITEA_WEBHOOK_SECRET=":       "GITEA_WEBHOOK_SECRET is not set",
		gitea + "GITEA_URL=gitea.example.com": "GITEA_URL is not a URL",
		gitea + "GITEA_URL=https://u:hunter2@gitea.example.com":                                     "GITEA_URL has a user name",
		gitea + "GITEA_URL=https://gitea.example.com/api/v1/":                                       "GITEA_URL is the address of the API",
		gitea + "GITEA_TOKEN=token hunter2":                                                         "GITEA_TOKEN has a space",
		gitea + "GITEA_TOKEN_FILE=" + saved(t, hush):                                                "GITEA_TOKEN and HUMANGATE_GITEA_TOKEN_FILE are both set",
		gitea + "GITEA_CLIENT_ID=id":                                                                "GITEA_CLIENT_SECRET is not set",
		gitea + "GITEA_CLIENT_ID=id|GITEA_CLIENT_SECRET=hunter2":                                    "PUBLIC_URL is not set",
		github + "GITEA_WEBHOOK_SECRET=hunter2":                                                     "GITEA_URL is not set, but",
		gitea + "GITHUB_WEBHOOK_SECRET=hunter2":                                                     "GITHUB_APP_ID is not set",
		gitea + "GITHUB_URL=https://github.example.com":                                             "GITHUB_APP_ID is not set",
		github + "GITHUB_WEBHOOK_SECRET=":                                                           "GITHUB_WEBHOOK_SECRET is not set",
		github + "GITHUB_URL=https://api.github.com":                                                "GITHUB_URL is not the address of the site",
		github + "GITHUB_URL=https://github.example.com/api/v3":                                     "GITHUB_URL is not the address of the site",
		github + "GITHUB_APP_ID=1":                                                                  "GITHUB_TOKEN is set beside",
		"GITHUB_APP_ID=1":                                                                           "GITHUB_PRIVATE_KEY is not set",
		"GITHUB_PRIVATE_KEY=hunter2":                                                                "GITHUB_APP_ID is not set",
		"GITHUB_APP_ID=1|GITHUB_PRIVATE_KEY=hunter2":                                                "GITHUB_PRIVATE_KEY is not an RSA key",
		"GITHUB_APP_ID=-1|GITHUB_PRIVATE_KEY=hunter2":                                               "GITHUB_APP_ID is negative",
		"GITHUB_APP_ID=Iv1.abc":                                                                     "GITHUB_APP_ID",
		github + "GITHUB_CLIENT_SECRET=hunter2":                                                     "GITHUB_CLIENT_ID is not set",
		gitea + "GITEA_CLIENT_ID=id|GITEA_CLIENT_SECRET=hunter2|PUBLIC_URL=http://gate.example.com": "PUBLIC_URL is plain HTTP",
		gitea + "ACTIONS_URL=github":                                                                "ACTIONS_URL is not a URL",
		gitea + "ACTIONS_URL=https://api.github.com":                                                "ACTIONS_URL is the address of an API",
		gitea + "ACTIONS_URL=https://u:hunter2@github.com":                                          "ACTIONS_URL has a user name",
		gitea + "BASE_POLICY_REPO=policy":                                                           "BASE_POLICY_REPO has \"policy\", which is not OWNER/NAME",
		gitea + "BASE_POLICY_REPO=acme/..":                                                          "BASE_POLICY_REPO has \"acme/..\", which is not OWNER/NAME",
		gitea + "BASE_POLICY_REPO=acme/a,Acme/b":                                                    "BASE_POLICY_REPO has two repositories of acme",
		gitea + "BASE_POLICY_REPO=https://u:hunter2@gitea.example.com/acme/a":                       "BASE_POLICY_REPO has an address",
		gitea + "LISTEN=8080":                                                                       "LISTEN is not a host and a port",
		gitea + "SWEEP=0":                                                                           "SWEEP is not above 0",
		gitea + "SWEEP=5":                                                                           "SWEEP",
		gitea + "RETENTION=90":                                                                      "RETENTION is \"90\"; write a time such as 90d",
		gitea + "RETENTION=6M":                                                                      "RETENTION is \"6M\", which could be minutes or months",
		gitea + "RETENTION=1.5m":                                                                    "RETENTION is \"1.5m\", which could be",
		gitea + "RETENTION=90 days":                                                                 "RETENTION is \"90 days\"; write a time such as 90d",
		gitea + "RETENTION=-1h":                                                                     "RETENTION is",
		gitea + "WORKERS=0":                                                                         "WORKERS is 0",
		gitea + "REDIS_URL=redis://:hunter2#@host":                                                  "REDIS_URL is not a URL",
		gitea + "POLICY_FILE=" + saved(t, "\nlines: x"):                                             "POLICY_FILE is not a valid policy",
		gitea + "POLICY_FILE=" + t.TempDir():                                                        "POLICY_FILE names a file that can't be read",
		gitea + "API_TOKEN_FILE=hunter2":                                                            "API_TOKEN_FILE names a file that can't be read",
		gitea + "API_TOKEN_FILE=" + saved(t, "\r\n"):                                                "API_TOKEN_FILE names an empty file",
		gitea + "API_TOKEN_FILE=" + saved(t, "hunter2\x00"):                                         "API_TOKEN_FILE names a file that is not text",
		gitea + "API_TOKEN_FILE=" + saved(t, strings.Repeat(hush, 10_000)):                          "API_TOKEN_FILE names a file of more than",
		gitea + "REPORTER_TOKENS=a:x,hunter2":                                                       "REPORTER_TOKENS has a wrong entry, number 2",
		gitea + "REPORTER_TOKENS=a:hunter2,b:hunter2":                                               "REPORTER_TOKENS repeats a token",
		gitea + "REPORTER_TOKENS=hunter2:a,HUNTER2:b":                                               "REPORTER_TOKENS repeats a name",
		gitea + "REPORTER_TOKENS=a:hunter2|API_TOKEN=hunter2":                                       "REPORTER_TOKENS repeats HUMANGATE_API_TOKEN",
		gitea + "CLASSIFIER_URL=ftp://host/hunter2":                                                 "CLASSIFIER_URL is not a URL",
		gitea + "NTFY_URL=hunter2":                                                                  "NTFY_URL is not a URL",
		gitea + "NTFY_URL=https://:hunter2@ntfy.example.com/":                                       "NTFY_URL has no topic",
		gitea + "CHAT_URL=https://chat.example.com/a\nhunter2":                                      "CHAT_URL is not a URL",
		gitea + "NOTIFY_DELAY=-1s":                                                                  "NOTIFY_DELAY is negative",
		gitea + mailed + "SMTP_URL=smtp://user:hunter2/x@mail.example.com":                          "SMTP_URL is not a URL",
		gitea + mailed + "SMTP_URL=smtp://user:25/hunter2@mail.example.com":                         "SMTP_URL has more than a server",
		gitea + mailed + "SMTP_URL=smtp://mail.example.com?tls=hunter2":                             "SMTP_URL has more than a server",
		gitea + mailed + "SMTP_URL=smtp://hunter2@mail.example.com":                                 "SMTP_URL has a user name without a password",
		gitea + mailed + "SMTP_URL=":                                                                "SMTP_URL is not set",
		gitea + mailed + "MAIL_FROM=":                                                               "MAIL_FROM is not set",
		gitea + mailed + "MAIL_TO=,":                                                                "MAIL_TO is not set",
		gitea + mailed + "MAIL_FROM=gate":                                                           "MAIL_FROM is not an e-mail address",
		gitea + mailed + "MAIL_TO=a@example.com\nBcc: b@example.com":                                "MAIL_TO has",
	} {
		_, _, err := load(t, env)
		if err == nil || !strings.Contains(err.Error(), prefix+want) || strings.Contains(err.Error(), "\n") || strings.Contains(err.Error(), hush) {
			t.Errorf("%q:\n got %v\nwant %s", strings.TrimPrefix(env, gitea), err, want)
		}
	}
}

func TestDefaults(t *testing.T) {
	s := mustLoad(t, gitea+"LISTEN=|SWEEP= |NOTIFY_DELAY=")
	_, notifies := s.Notifications()
	got := fmt.Sprintln(s.Listen, s.Sweep, s.Workers, filepath.Base(s.DataDir), s.Policy().Threshold, s.GitHub.Enabled(), notifies)
	if want := "127.0.0.1:8080 5m0s 120 humangate 10 false false\n"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	for env, want := range map[string]time.Duration{mailed: time.Minute, "NTFY_URL=https://ntfy.example.com/t": time.Minute, "NOTIFY_DELAY=0s": 0} {
		if delay, on := mustLoad(t, gitea+env).Notifications(); delay != want || !on {
			t.Errorf("%s: got %s, %t", env, delay, on)
		}
	}
}

func TestRetentionIsOffUnlessItIsATime(t *testing.T) {
	for text, want := range map[string]time.Duration{"": 0, "0": 0, "0s": 0, "Off": 0, " 90D\r": 90 * 24 * time.Hour, "1h30m": 90 * time.Minute} {
		if got := mustLoad(t, gitea+"RETENTION="+text).KeepFilesFor(); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestSettingsAsPeopleWriteThem(t *testing.T) {
	s := mustLoad(t, gitea+mailed+"GITEA_URL= HTTPS://Gitea.Example.com/git/ |WORKERS=2|SWEEP=30s\r|MAIL_TO=a@example.com, B <b@example.com>,"+
		"|POLICY_FILE="+saved(t, "threshold: 3")+"\r|REPORTER_TOKENS_FILE="+saved(t, "\ufeffone:0123456789abcdef\r\ntwo: fedcba9876543210\r\n"), "--workers=3")
	got := fmt.Sprintln(s.Gitea.URL, s.Workers, s.Sweep, s.MailTo, s.Policy().Threshold, s.Reporters()[0].Name, s.Reporters()[1].Token.Reveal())
	if want := "https://gitea.example.com/git 3 30s [a@example.com B <b@example.com>] 3 one fedcba9876543210\n"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}

	key, err := rsa.GenerateKey(rand.Reader, 1024)
	if err != nil {
		t.Fatal(err)
	}
	text := string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}))
	for _, setting := range []string{"=" + text, "=" + strings.ReplaceAll(text, "\n", `\n`), "_FILE=" + saved(t, strings.ReplaceAll(text, "\n", "\r\n"))} {
		s := mustLoad(t, github+"GITHUB_TOKEN=|GITHUB_APP_ID=1|GITHUB_PRIVATE_KEY"+setting)
		if s.GitHub.PrivateKey.Reveal() != strings.TrimSpace(text) {
			t.Errorf("the key is misread from %.40q", setting)
		}
	}
}

func TestAShortSecretGetsAWarning(t *testing.T) {
	_, warnings, err := load(t, gitea+github+"GITEA_WEBHOOK_SECRET=hunter2|GITHUB_WEBHOOK_SECRET=hunter2|API_TOKEN=hunter2|REPORTER_TOKENS=a:hunter2b")
	if err != nil || len(warnings) != 4 || strings.Contains(fmt.Sprint(warnings), hush) {
		t.Errorf("got %q, %v", warnings, err)
	}
}

func TestTheSiteOfTheActions(t *testing.T) {
	if s := mustLoad(t, gitea+"GITEA_URL=http://gitea:3000|ACTIONS_URL= HTTP://Gitea:3000/"); s.ActionsURL != s.Gitea.URL {
		t.Errorf("%s is not taken for %s", s.ActionsURL, s.Gitea.URL)
	}
	for env, want := range map[string]string{
		gitea + "ACTIONS_URL=http://mirror.example.com": "is plain HTTP",
		github + "ACTIONS_URL=https://github.com":       "is only for Gitea",
	} {
		if _, warnings, err := load(t, env); err != nil || len(warnings) != 1 || !strings.Contains(warnings[0], want) {
			t.Errorf("%s: got %q, %v", env, warnings, err)
		}
	}
}

func TestNoWayOfPrintingTheSettingsShowsASecret(t *testing.T) {
	s := mustLoad(t, gitea+github+mailed+"REPORTER_TOKENS=a:hunter2-0123456789")
	var out strings.Builder
	fmt.Fprintf(&out, "%v %+v %#v %s %q", s, *s, *s, s.SMTPURL, s.SMTPURL)
	slog.New(slog.NewJSONHandler(&out, nil)).Info("", "settings", s, "secret", s.SMTPURL)
	if err := json.NewEncoder(&out).Encode(s); err != nil || strings.Contains(out.String(), hush) {
		t.Errorf("%v:\n%s", err, &out)
	}
}

func TestTheDocsHaveEverySettingAndNoOther(t *testing.T) {
	ofServe, rest, _ := strings.Cut(doc(t, "settings.md"), "\n## In a workflow\n")
	ofCI, _, _ := strings.Cut(rest, "\n### The runner's variables\n")
	wantRows(t, ofServe, kong.Must(new(Server)))
	wantRows(t, ofCI, kong.Must(new(CI)))
}

// wantRows checks that the tables in text have a row for each setting of a grammar, and no other.
func wantRows(t *testing.T, text string, grammar *kong.Kong) {
	t.Helper()
	rows := map[string]string{}
	for _, row := range regexp.MustCompile("(?m)^\\| `([A-Z_]+)`.*").FindAllStringSubmatch(text, -1) {
		rows[row[1]] = row[0]
	}
	flags := grammar.Model.Flags[1:] // after --help
	has := func(name string) bool {
		return slices.ContainsFunc(flags, func(f *kong.Flag) bool { return f.Envs[0] == prefix+name })
	}
	for _, flag := range flags {
		name := strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		secret, isFile := strings.CutSuffix(name, "_FILE")
		_, isSecret := flag.Target.Interface().(Secret)
		switch row := rows[name]; {
		case flag.Envs[0] != prefix+name, isSecret && !has(name+"_FILE"):
			t.Errorf("--%s needs the variable %s, and if it is a secret a _FILE too", flag.Name, prefix+name)
		case isFile && has(secret):
		case row == "", isSecret != strings.Contains(row, "(secret)"), flag.HasDefault && !strings.Contains(row, "`"+flag.Default+"`"):
			t.Errorf("the row of %s is missing, or wrong about its default or about being a secret: %s", name, row)
		}
	}
	for name := range rows {
		if !has(name) {
			t.Errorf("%s is no setting", name)
		}
	}
}

func TestBaseRepositoriesAreTakenAsPeopleTypeThem(t *testing.T) {
	s := mustLoad(t, gitea+"BASE_POLICY_REPO=Acme/Policy.git , labs/.github,,acme/policy,\r")
	if want := []string{"acme/policy", "labs/.github"}; !slices.Equal(s.BasePolicyRepo, want) {
		t.Errorf("got %q, want %q", s.BasePolicyRepo, want)
	}
}
