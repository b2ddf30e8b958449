package pages

import (
	"net/http"
	"strings"
	"time"
)

// cookies reads and writes the bot's cookies. secure says that it is served over HTTPS.
type cookies struct{ secure bool }

// fullName keeps a sibling host from setting the cookie, where HTTPS allows that.
func (c cookies) fullName(name string) string {
	if c.secure {
		return "__Host-" + name
	}
	return name
}

func (c cookies) get(r *request, name string) string {
	cookie, err := r.Cookie(c.fullName(name))
	if err != nil {
		return ""
	}
	return cookie.Value
}

// set makes a cookie that is Lax and not Strict, since people arrive by links from the forge.
func (c cookies) set(r *request, name, value string, life time.Duration) {
	r.SetCookie(&http.Cookie{Name: c.fullName(name), Value: value, Path: "/", MaxAge: int(life.Seconds()),
		HttpOnly: true, Secure: c.secure, SameSite: http.SameSiteLaxMode})
}

func (c cookies) clear(r *request, name string) { c.set(r, name, "", -time.Second) }

// named returns the names of the browser's cookies that start with prefix, the oldest first.
func (c cookies) named(r *request, prefix string) (names []string) {
	for _, cookie := range r.Cookies() {
		if rest, ok := strings.CutPrefix(cookie.Name, c.fullName(prefix)); ok {
			names = append(names, prefix+rest)
		}
	}
	return names
}
