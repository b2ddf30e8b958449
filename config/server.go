package config

import (
	"net"
	"net/mail"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/xhit/go-str2duration/v2"

	"humangate/gate"
)

const (
	defaultNotifyDelay = time.Minute
	maxWorkers         = 4096
)

var reporterName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$`)
})

// Server is the settings of "humangate serve", as a kong grammar. Call
// [Server.Load] before using any of them.
type Server struct {
	Listen       string        `name:"listen" env:"HUMANGATE_LISTEN" default:"127.0.0.1:8080" placeholder:"HOST:PORT" help:"Address to listen on (default: ${default})."`
	DataDir      string        `name:"data-dir" env:"HUMANGATE_DATA_DIR" placeholder:"DIR" help:"Folder for the mirrors and the embedded store (default: humangate in the user's state folder)."`
	RedisURL     Secret        `name:"redis-url" env:"HUMANGATE_REDIS_URL" placeholder:"URL" help:"Redis to keep the state in (default: the embedded store, for one process)."`
	RedisURLFile string        `name:"redis-url-file" env:"HUMANGATE_REDIS_URL_FILE" placeholder:"FILE" help:"The same, from a file."`
	Sweep        time.Duration `name:"sweep" env:"HUMANGATE_SWEEP" default:"5m" placeholder:"TIME" help:"How often to look for lost deliveries (default: ${default})."`
	Retention    string        `name:"retention" env:"HUMANGATE_RETENTION" placeholder:"TIME" help:"Drop the file lists of gates that ended this long ago, such as 90d. Audit events stay (default: off)."`
	Workers      int           `name:"workers" env:"HUMANGATE_WORKERS" default:"120" placeholder:"N" help:"How many pull requests to work on at once (default: ${default})."`
	PolicyFile   string        `name:"policy-file" env:"HUMANGATE_POLICY_FILE" placeholder:"FILE" help:"Policy for repositories that have no .humangate.yml."`

	BasePolicyRepo []string `name:"base-policy-repo" env:"HUMANGATE_BASE_POLICY_REPO" placeholder:"OWNER/NAME" help:"Repositories whose base.yml governs every repository of that owner."`

	Forges

	ActionsURL string `name:"actions-url" env:"HUMANGATE_ACTIONS_URL" group:"Gitea" placeholder:"URL" help:"Site from which Gitea's runners get actions, for confirming pinned commits (default: none, and a new pin needs a person)."`

	APIToken           Secret `name:"api-token" env:"HUMANGATE_API_TOKEN" group:"API" placeholder:"SECRET" help:"Bearer token that may read gates, audit and stats."`
	APITokenFile       string `name:"api-token-file" env:"HUMANGATE_API_TOKEN_FILE" group:"API" placeholder:"FILE" help:"The same, from a file."`
	ReporterTokens     Secret `name:"reporter-tokens" env:"HUMANGATE_REPORTER_TOKENS" group:"API" placeholder:"NAME:TOKEN,..." help:"Bearer tokens that may post reports."`
	ReporterTokensFile string `name:"reporter-tokens-file" env:"HUMANGATE_REPORTER_TOKENS_FILE" group:"API" placeholder:"FILE" help:"The same, from a file."`
	ClassifierURL      Secret `name:"classifier-url" env:"HUMANGATE_CLASSIFIER_URL" group:"API" placeholder:"URL" help:"Service that may call for a person on a change that would pass."`
	ClassifierURLFile  string `name:"classifier-url-file" env:"HUMANGATE_CLASSIFIER_URL_FILE" group:"API" placeholder:"FILE" help:"The same, from a file."`

	NtfyURL     Secret         `name:"ntfy-url" env:"HUMANGATE_NTFY_URL" group:"Notifications" placeholder:"URL" help:"ntfy server and topic to push to."`
	NtfyURLFile string         `name:"ntfy-url-file" env:"HUMANGATE_NTFY_URL_FILE" group:"Notifications" placeholder:"FILE" help:"The same, from a file."`
	ChatURL     Secret         `name:"chat-url" env:"HUMANGATE_CHAT_URL" group:"Notifications" placeholder:"URL" help:"Slack-style incoming webhook."`
	ChatURLFile string         `name:"chat-url-file" env:"HUMANGATE_CHAT_URL_FILE" group:"Notifications" placeholder:"FILE" help:"The same, from a file."`
	SMTPURL     Secret         `name:"smtp-url" env:"HUMANGATE_SMTP_URL" group:"Notifications" placeholder:"URL" help:"Mail server, as smtp://user:password@host:587 or smtps://..."`
	SMTPURLFile string         `name:"smtp-url-file" env:"HUMANGATE_SMTP_URL_FILE" group:"Notifications" placeholder:"FILE" help:"The same, from a file."`
	MailFrom    string         `name:"mail-from" env:"HUMANGATE_MAIL_FROM" group:"Notifications" placeholder:"ADDRESS" help:"Sender of the e-mail."`
	MailTo      []string       `name:"mail-to" env:"HUMANGATE_MAIL_TO" group:"Notifications" placeholder:"ADDRESS" help:"Recipients of the e-mail."`
	NotifyDelay *time.Duration `name:"notify-delay" env:"HUMANGATE_NOTIFY_DELAY" group:"Notifications" placeholder:"TIME" help:"How long a gate must stand before anyone is told (default: 1m). Set alone, it turns on the comment that mentions the approvers."`

	NamedChannels     Secret `name:"channels" env:"HUMANGATE_CHANNELS" group:"Notifications" placeholder:"NAME=KIND:TARGET,..." help:"Channels that a policy's rules can notify, as security=chat:URL, ntfy:URL or mail:ADDRESS."`
	NamedChannelsFile string `name:"channels-file" env:"HUMANGATE_CHANNELS_FILE" group:"Notifications" placeholder:"FILE" help:"The same, from a file."`

	policy    *gate.Policy
	channels  []Channel
	reporters []Reporter
	retention time.Duration
}

// Reporter is a program that may post reports, under its name.
type Reporter struct {
	Name  string
	Token Secret
}

// Load reads the files that the settings name, fills in DataDir, and checks the
// whole. An error is one line that names the setting and holds no secret.
func (s *Server) Load() (warnings []string, err error) {
	var l loader
	s.load(&l)
	if s.Gitea.Enabled() && !s.Gitea.WebhookSecret.IsSet() {
		l.fail("GITEA_WEBHOOK_SECRET", "is not set, so anyone could forge a delivery; set it to the webhook's secret")
	}
	if s.GitHub.Enabled() && !s.GitHub.WebhookSecret.IsSet() {
		l.fail("GITHUB_WEBHOOK_SECRET", "is not set, so anyone could forge a delivery; set it to the webhook's secret")
	}
	s.loadProcess(&l)
	s.loadPolicy(&l)
	s.loadBaseRepos(&l)
	s.loadActions(&l)
	s.loadAPI(&l)
	s.loadChannels(&l)
	s.loadMail(&l)
	return l.warnings, l.err
}

// Policy returns the policy of a repository that has none of its own.
func (s *Server) Policy() gate.Policy {
	if s.policy == nil {
		return gate.DefaultPolicy()
	}
	return *s.policy
}

// Reporters returns who may post reports.
func (s *Server) Reporters() []Reporter { return s.reporters }

// Channels returns the channels that a policy's rules can notify.
func (s *Server) Channels() []Channel { return s.channels }

// Notifications returns how long a gate must stand before anyone is told, and
// whether anyone is: the comment that mentions the approvers counts too.
func (s *Server) Notifications() (delay time.Duration, on bool) {
	if s.NotifyDelay != nil {
		return *s.NotifyDelay, true
	}
	return defaultNotifyDelay, s.NtfyURL.IsSet() || s.ChatURL.IsSet() || s.SMTPURL.IsSet() || len(s.channels) > 0
}

// KeepFilesFor returns how long an ended gate keeps its file list, or 0 for good.
func (s *Server) KeepFilesFor() time.Duration { return s.retention }

func (s *Server) loadProcess(l *loader) {
	s.Listen = strings.TrimSpace(s.Listen)
	if _, port, err := net.SplitHostPort(s.Listen); err != nil || !isPort(port) {
		l.fail("LISTEN", "is not a host and a port; write it as 127.0.0.1:8080, or :8080 for every interface")
	}
	if s.Sweep <= 0 {
		l.fail("SWEEP", "is not above 0, so lost deliveries would stay lost; write a time such as 5m")
	}
	if text := strings.ToLower(strings.TrimSpace(s.Retention)); text != "" && text != "off" {
		var err error
		if s.retention, err = str2duration.ParseDuration(text); err != nil || s.retention < 0 {
			l.fail("RETENTION", "is %.40q; write a time such as 90d or 12h, or off", s.Retention)
		} else if s.retention > 0 && strings.TrimLeft(text, "+.0123456789") == "m" { // what is dropped can't be brought back
			l.fail("RETENTION", "is %.40q, which could be minutes or months; write a time such as 90d or 12h", s.Retention)
		}
	}
	if s.Workers < 1 || s.Workers > maxWorkers {
		l.fail("WORKERS", "is %d; write a number from 1 to %d", s.Workers, maxWorkers)
	}
	l.store(&s.DataDir, &s.RedisURL, &s.RedisURLFile)
}

func isPort(text string) bool {
	_, err := strconv.ParseUint(text, 10, 16)
	return err == nil
}

func (s *Server) loadPolicy(l *loader) {
	if s.PolicyFile == "" {
		return
	}
	policy, err := ParsePolicy(l.file("POLICY_FILE", s.PolicyFile, MaxPolicyBytes))
	if err != nil {
		l.fail("POLICY_FILE", "is not a valid policy: %s, %v", s.PolicyFile, err)
		return
	}
	s.policy = &policy
}

func (s *Server) loadActions(l *loader) {
	switch u := l.baseURL("ACTIONS_URL", &s.ActionsURL, "https://github.com"); {
	case u == nil:
	case u.Host == "api.github.com" || strings.HasSuffix(u.Path, "/api/v1") || strings.HasSuffix(u.Path, "/api/v3"):
		l.fail("ACTIONS_URL", "is the address of an API; write that of the site itself, such as https://github.com")
	case !s.Gitea.Enabled():
		l.warnings = append(l.warnings, prefix+"ACTIONS_URL is only for Gitea, and is not used; a GitHub's actions are looked up on that GitHub")
	case u.Scheme != "https" && !isLocal(u) && s.ActionsURL != s.Gitea.URL:
		l.warnings = append(l.warnings, prefix+"ACTIONS_URL is plain HTTP, so anyone on the way could confirm any commit; use HTTPS")
	}
}

func (s *Server) loadAPI(l *loader) {
	l.token("API_TOKEN", &s.APIToken, &s.APITokenFile)
	l.warnIfShort("API_TOKEN", s.APIToken)
	l.secret("CLASSIFIER_URL", &s.ClassifierURL, &s.ClassifierURLFile)
	l.url("CLASSIFIER_URL", s.ClassifierURL.Reveal(), "https://classifier.example.com/classify", "https", "http")

	l.secret("REPORTER_TOKENS", &s.ReporterTokens, &s.ReporterTokensFile)
	s.reporters = nil
	for entry := range strings.SplitSeq(strings.ReplaceAll(s.ReporterTokens.Reveal(), "\n", ","), ",") {
		if strings.TrimSpace(entry) != "" {
			s.addReporter(l, entry)
		}
	}
}

// addReporter reads one name:token. Its errors give the entry's number and not its
// name, which is the secret if someone has written token:name.
func (s *Server) addReporter(l *loader, entry string) {
	name, token, _ := strings.Cut(entry, ":")
	r, n := Reporter{strings.TrimSpace(name), NewSecret(token)}, len(s.reporters)+1
	switch {
	case !reporterName().MatchString(r.Name), !r.Token.IsSet(), !isToken(r.Token.Reveal()):
		l.fail("REPORTER_TOKENS", "has a wrong entry, number %d; write name:token, the name in letters, digits and . _ -", n)
	case r.Token.Reveal() == s.APIToken.Reveal():
		l.fail("REPORTER_TOKENS", "repeats $API_TOKEN in entry %d, so a reader could report; give each its own token", n)
	case slices.ContainsFunc(s.reporters, func(other Reporter) bool { return other.Token.Reveal() == r.Token.Reveal() }):
		l.fail("REPORTER_TOKENS", "repeats a token in entry %d; give each reporter its own", n)
	case slices.ContainsFunc(s.reporters, func(other Reporter) bool { return strings.EqualFold(other.Name, r.Name) }):
		l.fail("REPORTER_TOKENS", "repeats a name in entry %d; give each reporter its own", n)
	}
	l.warnIfShort("REPORTER_TOKENS, entry "+strconv.Itoa(n)+",", r.Token)
	s.reporters = append(s.reporters, r)
}

func (s *Server) loadChannels(l *loader) {
	l.secret("NTFY_URL", &s.NtfyURL, &s.NtfyURLFile)
	l.ntfyURL("NTFY_URL", s.NtfyURL.Reveal())
	l.secret("CHAT_URL", &s.ChatURL, &s.ChatURLFile)
	l.url("CHAT_URL", s.ChatURL.Reveal(), "https://chat.example.com/hooks/key", "https", "http")
	l.secret("CHANNELS", &s.NamedChannels, &s.NamedChannelsFile)
	s.channels = l.channels(s.NamedChannels)
	if s.NotifyDelay != nil && *s.NotifyDelay < 0 {
		l.fail("NOTIFY_DELAY", "is negative; write a time such as 1m, or 0s")
	}
}

func (s *Server) loadMail(l *loader) {
	l.secret("SMTP_URL", &s.SMTPURL, &s.SMTPURLFile)
	if u := l.url("SMTP_URL", s.SMTPURL.Reveal(), "smtp://user:password@host:587", "smtp", "smtps"); u != nil {
		if strings.Trim(u.Path, "/") != "" || u.RawQuery != "" {
			l.fail("SMTP_URL", "has more than a server and an account; leave out any path or query, and percent-encode the password")
		}
		if password, _ := u.User.Password(); u.User != nil && password == "" {
			l.fail("SMTP_URL", "has a user name without a password; write both, as in smtp://user:password@host:587, or neither")
		}
	}
	s.MailFrom = strings.TrimSpace(s.MailFrom)
	if _, err := mail.ParseAddress(s.MailFrom); err != nil && s.MailFrom != "" {
		l.fail("MAIL_FROM", "is not an e-mail address; write one such as humangate@example.com")
	}
	var recipients []string
	for _, to := range s.MailTo {
		if to = strings.TrimSpace(to); to == "" {
			continue
		}
		if _, err := mail.ParseAddress(to); err != nil {
			l.fail("MAIL_TO", "has %s, which is not an e-mail address; write addresses with commas between them", quote(to))
		}
		recipients = append(recipients, to)
	}
	s.MailTo = recipients
	l.both("SMTP_URL", s.SMTPURL.IsSet(), "MAIL_FROM", s.MailFrom != "")
	l.checkRecipients(s.SMTPURL, s.MailTo, s.channels)
}
