package metrics

import "github.com/prometheus/client_golang/prometheus"

// Channels counts what the notification channels do.
type Channels struct {
	tries   *prometheus.CounterVec
	failing *prometheus.GaugeVec
}

// Channels adds the metrics of the named channels, at zero. Call it once.
func (m *Metrics) Channels(names []string) Channels {
	c := Channels{
		tries: m.counter("notifications_total", "Tries to send a message, by result: sent or failed.", "channel", "result"),
		failing: m.make.NewGaugeVec(prometheus.GaugeOpts{Name: "notification_channel_failing",
			Help: "1 if the channel's latest try failed."}, []string{"channel"}),
	}
	for _, name := range names {
		c.tries.WithLabelValues(name, "sent")
		c.tries.WithLabelValues(name, "failed")
		c.failing.WithLabelValues(name)
	}
	return c
}

// Tried counts one try, which failed if err is set.
func (c Channels) Tried(channel string, err error) {
	result, failing := "sent", 0.0
	if err != nil {
		result, failing = "failed", 1
	}
	c.failing.WithLabelValues(channel).Set(failing)
	c.tries.WithLabelValues(channel, result).Inc()
}
