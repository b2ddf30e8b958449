package records

// Nonce names the mark on an operator's request that has been used.
func Nonce(forge, nonce string) Key[Seen] { return Key[Seen]("nonce/" + forge + "/" + nonce) }

// Probe names the mark that a test delivery about a made-up branch has arrived.
func (r RepoID) Probe(branch string) Key[Seen] { return r.Seen("probe/" + branch) }
