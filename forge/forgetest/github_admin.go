package forgetest

// SignWith makes the repository's webhook sign with a secret that is not the one in Env.
func (r *GitHubRepo) SignWith(secret string) {
	r.repo.Sign(secret)
}
