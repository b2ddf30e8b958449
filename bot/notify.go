package bot

import (
	"context"
	"fmt"

	"humangate/bot/internal/notify"
	"humangate/bot/internal/records"
	"humangate/forge"
)

// newNotifier returns a notifier with the channels that the settings turn on.
func (b *bot) newNotifier() *notify.Notifier {
	c := b.settings
	delay, on := c.Notifications()
	n := &notify.Notifier{Store: b.store, Log: b.log, Delay: delay, Link: b.gateLink}
	if !on {
		return n
	}
	if c.NtfyURL.IsSet() {
		n.Channels = append(n.Channels, notify.Ntfy(c.NtfyURL))
	}
	if c.ChatURL.IsSet() {
		n.Channels = append(n.Channels, notify.Chat(c.ChatURL))
	}
	if c.SMTPURL.IsSet() {
		n.Channels = append(n.Channels, notify.Mail(c.SMTPURL, c.MailFrom, c.MailTo))
	}
	for name, s := range b.sites {
		n.Channels = append(n.Channels, notify.Channel{Name: name, Forge: name, Send: s.mention})
	}
	var names []string
	for _, channel := range n.Channels {
		names = append(names, channel.Name)
	}
	n.Metrics = b.metrics.Channels(names)
	b.metrics.WatchQueue(b.store, records.NotifyQueue)
	return n
}

func (b *bot) gateLink(repo records.Repo, number int, gateID string) string {
	switch s := b.sites[repo.Forge]; {
	case s == nil:
		return ""
	case s.pages != "":
		return s.pages + gateID
	default:
		return s.forge.PullURL(repo.Repo, number)
	}
}

// mention posts the comment that calls the approvers, since an edited card tells nobody.
func (s *site) mention(ctx context.Context, m notify.Message) error {
	self, err := s.self(ctx)
	if err != nil {
		return err
	}
	_, err = s.comment(ctx, m.Repo, m.Number(), m.Comment(), m.Unsure, func(c forge.Comment) bool {
		return c.Author.ID == self && m.IsComment(c.Body)
	})
	if hopeless(err) {
		return fmt.Errorf("%w; %w", err, notify.ErrFinal)
	}
	return err
}
