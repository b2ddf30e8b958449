package bot

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"humangate/bot/internal/passkeys"
	"humangate/bot/internal/records"
	"humangate/bot/internal/store"
	"humangate/bot/internal/web/operator"
	"humangate/forge"
	"humangate/forge/git"
	"humangate/gate"
)

// This file answers what setup and doctor ask.

const (
	probeMemory = 10 * time.Minute
	// firstFetch outlasts the caller, so that asking again finds a large history fetched.
	firstFetch = 10 * time.Minute
)

func (s *site) describeBot(ctx context.Context, _ struct{}) (OperatorBot, error) {
	policy := s.settings.Policy()
	answer := OperatorBot{Store: "embedded", StoreWarnings: s.store.Warnings(ctx), Branches: policy.Branches, Observe: policy.Observe}
	if s.settings.RedisURL.IsSet() {
		answer.Store = "redis"
	}
	var err error
	if answer.Account, err = s.forge.Self(ctx); err != nil {
		answer.Problem = err.Error()
	}
	return answer, nil
}

// namedRepo looks the question's repository up with the bot's own rights.
func (s *site) namedRepo(ctx context.Context, q OperatorQuestion) (forge.Repo, error) {
	if _, err := s.self(ctx); err != nil {
		return forge.Repo{}, err
	}
	repo, err := s.forge.Repo(ctx, q.Repository)
	if err != nil {
		return repo, operator.Refusef("it can't read %s: %v", q.Repository.FullName(), err)
	}
	return repo, nil
}

// examineRepo does what judging needs: it fetches, reads the policy, and asks who could approve.
func (s *site) examineRepo(ctx context.Context, q OperatorQuestion) (OperatorRepo, error) {
	repo, err := s.namedRepo(ctx, q)
	if err != nil {
		return OperatorRepo{}, err
	}
	file, err := s.livePolicy(ctx, repo)
	if err != nil {
		return OperatorRepo{}, operator.Refusef("it can't fetch %s with git: %v", repo.FullName(), err)
	}
	if file.Problem != "" {
		return OperatorRepo{PolicyProblem: file.Problem}, nil
	}
	policy := file.Policy
	if !file.Found {
		policy = s.settings.Policy()
	}
	writers, err := s.askRoster(ctx, repo, policy.Teams())
	if err != nil {
		return OperatorRepo{}, err
	} else if writers == nil {
		return OperatorRepo{}, operator.Refusef("it may not list the writers of %s", repo.FullName())
	}
	answer := OperatorRepo{Quorums: voters(policy, writers), SelfApproval: policy.SelfApproval != "", Passkey: policy.Passkey}
	if policy.Passkey || policy.SelfApproval == gate.SelfWithPasskey {
		answer.PasskeyProblem = s.passkeyProblem()
	}
	if len(writers) > 0 {
		answer.HiddenTeams = writers[0].TeamsHidden
	}
	return answer, nil
}

func (s *site) passkeyProblem() string {
	switch {
	case s.pages == "":
		return fmt.Sprintf("let people sign in: give the bot HUMANGATE_%s_CLIENT_ID and its secret", strings.ToUpper(s.forge.Name()))
	case !passkeys.New(s.store, s.settings.PublicURL).Usable():
		return "put a host name in HUMANGATE_PUBLIC_URL, since passkeys don't work at an IP address"
	}
	return ""
}

func (s *site) livePolicy(ctx context.Context, repo forge.Repo) (git.PolicyFile, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), firstFetch)
	defer cancel()
	mirror, err := s.fetch(ctx, repo, nil, []string{repo.DefaultBranch})
	if err != nil {
		return git.PolicyFile{}, err
	}
	defer mirror.Release()
	return mirror.Policy(ctx, mirror.Tips[repo.DefaultBranch])
}

// voters asks the rules who could approve a gate under each quorum.
func voters(policy gate.Policy, writers []gate.Member) []OperatorQuorum {
	quorums := []OperatorQuorum{{Quorum: gate.Quorum{Approvers: policy.Approvers, Approvals: policy.Approvals}}}
	for _, rule := range policy.Rules {
		q := gate.Quorum{Rule: rule.Name, Approvers: rule.Approvers, Approvals: cmp.Or(rule.Approvals, policy.Approvals)}
		if q.Approvers == nil {
			q.Approvers = policy.Approvers
		}
		quorums = append(quorums, OperatorQuorum{Quorum: q})
	}
	var record gate.Record
	for _, lease := range policy.Agents {
		record.Agents = append(record.Agents, lease.Login)
	}
	for i := range quorums {
		q := &quorums[i]
		record.Gate = &gate.Gate{Terms: gate.Terms{Quorums: []gate.Quorum{q.Quorum}}}
		for _, writer := range writers {
			if record.MayApprove(writer) {
				q.People = append(q.People, writer.Login)
			}
		}
		slices.Sort(q.People)
	}
	return quorums
}

// noteProbe remembers a test delivery. Gitea tells nobody whether one arrived.
func (d delivery) noteProbe(tx *store.Tx) {
	if d.Kind == forge.BranchMoved && strings.HasPrefix(d.Branch, ProbePrefix) {
		d.id.Probe(d.Branch).PutFor(tx, records.Seen{}, probeMemory)
	}
}

func (s *site) probeArrived(ctx context.Context, q OperatorQuestion) (bool, error) {
	mark, err := s.repoID(q.Repository).Probe(q.Probe).Load(ctx, s.store)
	return mark.Found(), err
}

// judgeOpen has every open pull request looked at now.
func (s *site) judgeOpen(ctx context.Context, q OperatorQuestion) (OperatorPulls, error) {
	repo, err := s.namedRepo(ctx, q)
	if err != nil {
		return OperatorPulls{}, err
	}
	numbers, err := s.forge.OpenPulls(ctx, repo)
	if err != nil {
		return OperatorPulls{}, fmt.Errorf("listing the pull requests: %w", err)
	}
	var tx store.Tx
	if err := s.enrol(ctx, &tx, repo); err != nil {
		return OperatorPulls{}, err
	}
	for _, number := range numbers {
		s.repoID(repo).Pull(number).PostSweep(&tx, time.Now())
	}
	return OperatorPulls{Waiting: numbers}, s.store.Commit(ctx, &tx)
}

// judgeProgress says which of some pull requests still lack their status. It calls no forge.
func (s *site) judgeProgress(ctx context.Context, q OperatorQuestion) (OperatorPulls, error) {
	var answer OperatorPulls
	for _, number := range q.Pulls {
		switch done, failed, err := s.judged(ctx, s.repoID(q.Repository).Pull(number)); {
		case err != nil:
			return answer, err
		case failed:
			answer.Failed = append(answer.Failed, number)
		case !done:
			answer.Waiting = append(answer.Waiting, number)
		}
	}
	return answer, nil
}

// judged reads the inbox first: it is emptied together with storing the stakes.
func (s *site) judged(ctx context.Context, id records.PullID) (done, failed bool, err error) {
	inbox, err := id.Inbox().Range(ctx, s.store, store.Span{Limit: 1})
	if err != nil {
		return false, false, err
	}
	posting, err := id.Posting().Load(ctx, s.store)
	if err != nil {
		return false, false, err
	}
	done = len(inbox) == 0 && posting.Found()
	for _, stake := range posting.Value.Stakes {
		commit, err := id.Commit(stake.Spot).Get(ctx, s.store)
		if err != nil {
			return false, false, err
		}
		done = done && commit.Posted.Signal != "" && !commit.Unsure
		failed = failed || commit.Posted.Signal == gate.Error && !posting.Value.Failing.Since.IsZero()
	}
	return done, failed, nil
}

// forgetRepo takes a repository out of the sweep, until its next delivery.
func (s *site) forgetRepo(ctx context.Context, q OperatorQuestion) (struct{}, error) {
	var tx store.Tx
	s.known.Delete(q.Repository.ID)
	s.repoID(q.Repository).Forget(&tx)
	return struct{}{}, s.store.Commit(ctx, &tx)
}
