package lockfile

import (
	"crypto/sha256"
	"strings"

	"humangate/internal/meaning/rule"
)

const (
	gitHub = "github.com"

	maxHostLength = 253
)

// source is where a package is fetched from. The zero value is no host: a path, or a version in the registry.
type source struct {
	host  string // in lower case, with its port unless that is the usual one
	plain bool   // the connection is not encrypted
	// doubt stands for an address whose host is not certain. It is a hash, since the address may hold a credential.
	doubt string
}

func doubt(address string) source {
	sum := sha256.Sum256([]byte(address))
	return source{doubt: string(sum[:])}
}

func (s source) encrypted() source {
	s.plain = false
	return s
}

func (s source) describe() string {
	switch {
	case s.doubt != "":
		return "takes a package from a new address whose host is unclear"
	case s.plain:
		return "takes a package from " + rule.Quote(s.host) + " without encryption"
	}
	return "takes a package from a new host, " + rule.Quote(s.host)
}

type transport struct {
	port  string
	plain bool
	git   bool // git splits such a URL itself, after it has undone the escapes, and knows no password
}

var transports = map[string]transport{
	"https": {port: "443"},
	"ssh":   {port: "22", git: true},
	"http":  {port: "80", plain: true},
	"git":   {port: "9418", plain: true, git: true},
	"ftp":   {port: "21", plain: true},
	"svn":   {port: "3690", plain: true},
}

// locate reads a URL, git's user@host:path, or a path. Browsers' rules, git, curl
// and each language's library disagree about odd addresses, so it
// takes only the forms on which they agree, and doubts the rest.
func locate(address string) source {
	address = strings.Trim(address, " ")
	if hasControl(address) {
		return doubt(address)
	}
	s, ok := source{}, false
	switch before, after, hasColon := strings.Cut(address, ":"); {
	case !hasColon || strings.Contains(before, "/"):
		ok = isLocal(address)
	case len(before) == 1 && strings.IndexAny(after, `/\`) == 0: // a drive of Windows
		ok = isLocal(after)
	case schemeOf(before) == "file":
		ok = isLocal(after) || strings.HasPrefix(after, "///") && isLocal(after[len("//"):])
	case strings.HasPrefix(after, "//"):
		s, ok = locateURL(schemeOf(before), after[len("//"):])
	default:
		s, ok = locateSCP(before, after)
	}
	if !ok {
		return doubt(address)
	}
	return s
}

// schemeOf drops what a package manager puts before a scheme, as in git+https and registry+https.
func schemeOf(text string) string {
	if text = strings.ToLower(text); !only(text, "+") {
		return ""
	}
	return text[strings.LastIndexByte(text, '+')+1:]
}

// isLocal is false of a path that starts with two slashes, which is a share or a URL without its scheme.
func isLocal(path string) bool {
	return len(path)-len(strings.TrimLeft(path, `/\`)) < 2 && !strings.Contains(path, "://")
}

// locateURL reads what follows "scheme://".
func locateURL(scheme, rest string) (source, bool) {
	t, known := transports[scheme]
	authority, path, _ := strings.Cut(rest, "/")
	user, place, hasUser := strings.Cut(authority, "@")
	if !hasUser {
		user, place = "", authority
	}
	host, port := place, ""
	if colon := strings.LastIndexByte(place, ':'); colon > strings.LastIndexByte(place, ']') {
		host, port = place[:colon], place[colon+1:]
	}
	repo, _, _ := strings.Cut(path, "#")
	switch {
	case !known, !only(user, "-._~!$&'()*+,;=:%{}"):
		return source{}, false
	case t.git && (strings.ContainsAny(user, "%:") || strings.Contains(repo, ":") || hasBracket(path)):
		return source{}, false
	case strings.Trim(port, "0123456789") != "": // npm's ssh://git@host:owner/name
		return locateSCPInURL(scheme, authority, path)
	}
	s, ok := named(host)
	if port != "" && port != t.port {
		s.host += ":" + port
	}
	s.plain = t.plain
	return s, ok && len(port) <= len("65535")
}

// hasBracket finds a "[", escaped or not. git takes what follows "@[" for the host, wherever that is.
func hasBracket(path string) bool {
	return strings.Contains(path, "[") || strings.Contains(strings.ToLower(path), "%5b")
}

func locateSCPInURL(scheme, authority, path string) (source, bool) {
	before, after, _ := strings.Cut(authority, ":")
	s, ok := locateSCP(before, after+"/"+path)
	return s, ok && scheme == "ssh"
}

// locateSCP reads the two sides of the colon in user@host:path. A host without
// a dot could as well be a scheme, as in https:example.com, unless git logs in to it.
func locateSCP(before, path string) (source, bool) {
	user, host, hasUser := strings.Cut(before, "@")
	if !hasUser {
		user, host = "", before
	}
	s, ok := named(host)
	_, isScheme := transports[schemeOf(host)]
	ok = ok && (strings.Contains(host, ".") || user == "git" && !isScheme)
	return s, ok && only(user, "-._+") && !strings.Contains(path, "@") && !hasBracket(path) && !strings.HasPrefix(path, ":")
}

// named takes a host in ASCII without escapes, or an IPv6 address.
func named(host string) (source, bool) {
	ok := host != "" && len(host) <= maxHostLength
	if inner, isIPv6 := strings.CutPrefix(host, "["); isIPv6 {
		inner, closed := strings.CutSuffix(inner, "]")
		ok = ok && closed && strings.Contains(inner, ":") && only(inner, ":.")
	} else {
		ok = ok && host[0] != '-' && only(host, "-._")
	}
	// These serve archives of github.com's repositories, and package managers go from one to another.
	if host = strings.ToLower(host); host == "codeload.github.com" || host == "api.github.com" {
		host = gitHub
	}
	return source{host: host}, ok
}

// only reports whether text has nothing but ASCII letters, digits and the given marks.
func only(text, marks string) bool {
	for i := range len(text) {
		if c := text[i]; (c|0x20)-'a' > 'z'-'a' && c-'0' > 9 && strings.IndexByte(marks, c) < 0 {
			return false
		}
	}
	return true
}

// hasControl finds the tabs and line ends that some URL parsers drop, among others.
func hasControl(text string) bool {
	for i := range len(text) {
		if text[i] < ' ' {
			return true
		}
	}
	return false
}
