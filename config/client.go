package config

// Client is the settings of a command that reads the bot's API, as a kong
// grammar to embed.
type Client struct {
	EmptyIsUnset

	PublicURL    string `name:"public-url" env:"HUMANGATE_PUBLIC_URL" group:"The bot" placeholder:"URL" help:"Address of the bot."`
	APIToken     Secret `name:"api-token" env:"HUMANGATE_API_TOKEN" group:"The bot" placeholder:"SECRET" help:"The bot's token for reading."`
	APITokenFile string `name:"api-token-file" env:"HUMANGATE_API_TOKEN_FILE" group:"The bot" placeholder:"FILE" help:"The same, from a file."`
}

// Load reads the token's file and checks the whole, as [Server.Load] does.
func (c *Client) Load() error {
	var l loader
	if l.baseURL("PUBLIC_URL", &c.PublicURL, "https://humangate.example.com") == nil {
		l.fail("PUBLIC_URL", "is not set; set it to the address of the running bot")
	}
	if l.token("API_TOKEN", &c.APIToken, &c.APITokenFile); !c.APIToken.IsSet() {
		l.fail("API_TOKEN", "is not set; set it as the bot has it")
	}
	return l.err
}
