package payload

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// lenient keeps what someone has typed into a comment or a title from making the whole text unreadable.
var lenient = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// Decode reads a forge's JSON. Names match only in their exact case, so every field needs a tag.
// Most of a delivery is of no use to the bot, and encoding/json takes several times as long to skip it.
func Decode(text []byte, into any) error { return json.Unmarshal(text, into, lenient) }
