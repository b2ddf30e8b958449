package reconcile

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"slices"
	"sync"
	"time"

	"humangate/bot/internal/basis"
	"humangate/bot/internal/live"
	"humangate/bot/internal/people"
	"humangate/bot/internal/pins"
	"humangate/bot/internal/records"
	"humangate/bot/internal/retry"
	"humangate/bot/internal/status"
	"humangate/bot/internal/store"
	"humangate/bot/internal/tamper"
	"humangate/config"
	"humangate/forge"
	"humangate/gate"
)

// mergeLag is how long the API is given to tell of a merge that git already shows. Commands wait meanwhile.
const mergeLag = time.Second

// facts is the truth about a pull request now. Pull.Number is 0 until the forge has answered.
type facts struct {
	gate.Facts
	repo     forge.Repo // as the forge names it, once it has answered
	bot      int64      // the id of the bot's account
	title    string     // the pull request's, for lists alone
	findings *tamper.Findings
	basis    records.Basis
	learned  store.Tx // what must be stored with the decision, and what must still be true then

	kept store.Store // answers from [gatherer.prefetch]

	lacks   map[string]lack // by the head of each of the merge queue's groups that has the change
	retryAt []time.Time     // when lookups of tags that have failed can be tried again

	mirror     *live.Mirror
	ledger     records.Loaded[[]gate.Reservation]
	budgetLock *store.Lock   // held until the decision is stored, where a budget is in play
	noted      *status.Noted // the head's status, from when the decision is stored until it is published
}

// release lets go of the mirror and the locks.
func (f *facts) release() {
	f.unlockBudget()
	f.noted.Release()
	if f.mirror != nil {
		f.mirror.Release()
		f.mirror = nil
	}
}

func (f *facts) unlockBudget() {
	if f.budgetLock != nil {
		f.budgetLock.Unlock()
	}
}

// gatherer is the step that asks the forge, git and the classifier.
type gatherer struct {
	inspector  inspector
	source     *live.Source
	people     *people.Directory
	pins       *pins.Checker
	store      store.Store
	links      Links
	log        *slog.Logger
	canMerge   bool
	noMaintain bool
	classifier config.Secret
	settings   basis.Settings
	vet        func(gate.Policy) error // may be nil
}

// gather returns all that the rules need. With an error it returns what it had
// found until then. Either way the facts must be released.
func (g *gatherer) gather(ctx context.Context, snap *snapshot) (f *facts, err error) {
	defer retry.CatchPanic(&err)
	f = &facts{repo: snap.repo, Facts: gate.Facts{Forge: snap.id.Forge, RepoID: snap.id.ID,
		CanMerge: g.canMerge, NoMaintain: g.noMaintain, Pages: g.links.Pages, Policy: snap.policy.Policy, Seed: rand.Text()}}
	defer func() { g.source.Quota(f.repo) }()
	if f.bot, err = g.source.BotID(ctx); err != nil {
		return f, err
	}
	f.findings = tamper.ReadInbox(snap.inbox, snap.published, f.bot, snap.now)
	for _, late := range f.findings.Late {
		// The audit trail may say only "someone", since an inspection can't tell who edited a card.
		g.log.Warn("word has come of tampering that has been dealt with",
			"repository", f.repo.FullName(), "number", snap.id.Number, "by", late.By.Login, "what", late.Tamper)
	}
	rights := rightsReader{g.people, g.store, g.log}
	history, _ := g.inspector.forge.(forge.History)
	pushes := pushReader{history, g.log}
	for _, add := range []func(context.Context, *snapshot, *facts) error{g.readPull, g.awaitMerge, g.readQueue, g.readWish, expectOverride, g.inspector.inspect,
		pushes.read, rights.readRevoked, rights.readBackers, g.prefetch, rights.completePeople, rights.readWriters, readDenial, g.consultClassifier, g.readBudget} {
		if err := add(ctx, snap, f); err != nil {
			return f, err
		}
	}
	return f, nil
}

// readPull gets the pull request and people's roles from the forge, and the policy
// and the change from git. The three run side by side: git starts on a guess at
// the head and the target, and fetches again if the forge then names others.
func (g *gatherer) readPull(ctx context.Context, snap *snapshot, f *facts) (err error) {
	var side sync.WaitGroup
	var fetchErr, rolesErr error
	defer side.Wait()
	early, giveUp := context.WithCancel(ctx)
	defer giveUp()
	guessed := needs(snap.repo, snap.guess(), f.Policy)
	if guessed != (need{}) {
		side.Go(func() { fetchErr = g.fetch(early, f, snap.repo, guessed) })
	}
	repo, titled := snap.repo, forge.TitledPull{Pull: snap.decision.Value.Pull, Title: snap.published.Title}
	if !g.confirmPull(ctx, snap, f) {
		side.Go(func() { f.Members, rolesErr = g.people.Roles(ctx, snap.repo, snap.decision.Value, f.findings.Inputs) })
		repo, titled, err = currentPull(ctx, g.source, snap)
	}
	pull := titled.Pull
	needed := needs(repo, pull, f.Policy)
	if err != nil || needed != guessed || repo.Archived {
		giveUp()
	}
	if side.Wait(); err != nil {
		return err
	}
	f.repo, f.DefaultBranch, f.Pull, f.title, f.Deleted = repo, repo.DefaultBranch, pull, titled.Title, snap.deleted
	if repo.Archived && !pull.Closed {
		return errArchived
	}
	if repo != snap.repo {
		records.Repo{Forge: f.Forge, Repo: repo}.Save(&f.learned)
	}
	if repo.FullName() != snap.repo.FullName() { // the old name may be another repository's by now
		f.Members, rolesErr = g.people.Roles(ctx, repo, snap.decision.Value, f.findings.Inputs)
	}
	if rolesErr != nil || pull.Closed {
		return rolesErr
	}
	if needed != guessed {
		fetchErr = g.fetch(ctx, f, repo, needed)
	}
	if fetchErr == nil {
		return g.readChange(ctx, snap, f, needed)
	}
	// Today's policy may no longer gate the target, and so need neither it nor the head.
	if needed.head != "" && needed.target != needed.defaultBranch && g.fetchPolicy(ctx, snap, f) == nil && !f.Judged() {
		return nil
	}
	return fetchErr
}

// confirmPull saves a call for a command on a pull request that no delivery says has changed. It
// reports whether the forge has just confirmed the stored one, and then the facts have the roles.
func (g *gatherer) confirmPull(ctx context.Context, snap *snapshot, f *facts) bool {
	if !snap.decision.Found() || snap.guess().Closed || snap.announced() {
		return false
	}
	members, confirmed := g.people.RolesIfUnchanged(ctx, snap.repo, snap.published.Title, snap.decision.Value, f.findings.Inputs)
	if confirmed {
		f.Members = members
	}
	return confirmed
}

// need is what must be in the mirror to judge a pull request.
type need struct {
	repo, defaultBranch string
	head, target        string // empty where the target isn't gated
}

func needs(repo forge.Repo, pull gate.Pull, policy gate.Policy) need {
	switch {
	case pull.Closed || pull.Head == "":
		return need{}
	case !policy.Gates(pull.Target, repo.DefaultBranch):
		return need{repo: repo.FullName(), defaultBranch: repo.DefaultBranch}
	}
	return need{repo.FullName(), repo.DefaultBranch, pull.Head, pull.Target}
}

// fetch replaces the facts' mirror with one that has what is needed.
func (g *gatherer) fetch(ctx context.Context, f *facts, repo forge.Repo, n need) (err error) {
	f.release()
	var commits []string
	branches := []string{n.defaultBranch}
	if n.head != "" {
		commits, branches = []string{n.head}, slices.Compact(append(branches, n.target))
	}
	f.mirror, err = g.source.Fetch(ctx, repo, commits, branches)
	return err
}

// fetchPolicy reads today's policy, and needs nothing of the pull request for that.
func (g *gatherer) fetchPolicy(ctx context.Context, snap *snapshot, f *facts) error {
	if err := g.fetch(ctx, f, f.repo, need{defaultBranch: f.repo.DefaultBranch}); err != nil {
		return err
	}
	_, err := g.readPolicy(ctx, snap, f)
	return err
}

// readChange reads the policy and, if it gates the target, the change.
func (g *gatherer) readChange(ctx context.Context, snap *snapshot, f *facts, have need) error {
	rules, err := g.readPolicy(ctx, snap, f)
	if err != nil || !f.Judged() {
		return err
	}
	if g.vet != nil {
		if err := g.vet(f.applied()); err != nil {
			return err
		}
	}
	if needed := needs(f.repo, f.Pull, f.Policy); needed != have { // today's policy gates more than the last did
		if err := g.fetch(ctx, f, f.repo, needed); err != nil {
			return err
		}
		return g.readChange(ctx, snap, f, needed)
	}
	round := g.pins.Begin(f.repo)
	f.Change, f.basis, err = rules.Change(ctx, have.head, have.target, round.Confirm)
	return cmp.Or(err, f.endLookups(round))
}

// endLookups ends a round of looking up the tags that workflows name, and notes when to try again those that failed.
func (f *facts) endLookups(round *pins.Round) error {
	retryAt, err := round.End()
	if !retryAt.IsZero() {
		f.retryAt = append(f.retryAt, retryAt)
	}
	return err
}

func (g *gatherer) readPolicy(ctx context.Context, snap *snapshot, f *facts) (basis.Rules, error) {
	rules, err := g.settings.ReadRules(ctx, f.mirror, f.repo, snap.policy, &f.learned)
	if err == nil {
		f.Policy, f.PolicyProblem, f.basis = rules.Policy, rules.Problem, rules.Ungated()
	}
	return rules, err
}

// awaitMerge asks the forge again when the target has just taken the whole change. Git can show a
// merge before the API does, and to judge what is left would record any merge as that of a clear,
// empty change. A pull request that stays open has landed some other way, and is judged as it is.
func (g *gatherer) awaitMerge(ctx context.Context, snap *snapshot, f *facts) error {
	was := snap.decision.Value
	landed := f.Judged() && len(f.Change.Files) == 0 && len(was.Change.Files) > 0 && f.Pull.Head == was.Pull.Head && f.Pull.Target == was.Pull.Target
	for giveUp := time.Now().Add(mergeLag); landed && time.Now().Before(giveUp) && retry.Sleep(ctx, mergeLag/5); {
		if _, pull, err := g.source.Pull(ctx, f.repo, snap.id.Number); err != nil {
			return err
		} else if pull.Closed {
			f.Pull, landed = pull, false
		}
	}
	return ctx.Err()
}

// expectOverride has a look with an override inspect the pull request, so that a denial whose delivery was lost comes first.
func expectOverride(_ context.Context, snap *snapshot, f *facts) error {
	if snap.decision.Value.Gate != nil && asks(f.findings.Inputs, gate.Override) {
		f.findings.InspectStrictly()
	}
	return nil
}

// prefetch reads, in one round trip, the records whose keys only the forge and git could tell.
func (g *gatherer) prefetch(ctx context.Context, snap *snapshot, f *facts) (err error) {
	keys := []string{string(denialOf(snap, f)), string(records.Ledger(snap.id.RepoID, f.Pull.Author.ID)), string(records.Logins(f.Forge, f.Pull.Author.ID))}
	for _, member := range f.Members {
		keys = append(keys, string(records.Logins(f.Forge, member.ID)))
	}
	f.kept, err = store.Prefetch(ctx, g.store, keys, nil)
	return err
}

func denialOf(snap *snapshot, f *facts) records.Key[*gate.Denial] {
	return records.Denial(snap.id.RepoID, gate.DenialKey(f.Pull.Target, f.Change))
}

// readDenial finds out whether the same change was denied on another pull request.
func readDenial(ctx context.Context, snap *snapshot, f *facts) error {
	if !f.Judged() {
		return nil
	}
	denial, err := denialOf(snap, f).Load(ctx, f.kept)
	// A new denial queues only the pull requests that are stored with that change. So if
	// one is stored before this decision is, the decision must fail and be made again.
	f.Denial = denial.Value
	denial.Expect(&f.learned)
	return err
}

// readBudget reads the author's reservations. Where a budget is in play it takes
// their lock, so that two pull requests can't both get its last files. It comes
// last, so that nothing slow happens under that lock.
func (g *gatherer) readBudget(ctx context.Context, snap *snapshot, f *facts) (err error) {
	key, kept := records.Ledger(snap.id.RepoID, f.Pull.Author.ID), f.kept
	budgeted := func(p gate.Policy) bool {
		return slices.ContainsFunc(p.Agents, func(l gate.Lease) bool { return l.Per > 0 })
	}
	if was := snap.decision.Value; was.Budget != nil || was.Base.Budget != nil || slices.ContainsFunc(f.Policy.Sides(), budgeted) {
		if f.budgetLock, err = g.store.Lock(ctx, string(key)); err != nil {
			return err
		}
		kept = f.budgetLock.Prefetched(g.store)
	}
	f.ledger, err = key.Load(ctx, kept)
	f.Ledger = f.ledger.Value
	return err
}
