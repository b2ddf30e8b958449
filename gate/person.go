package gate

import (
	"slices"
	"strings"
)

// Person is an account on a forge. The id is who it is; the login can change.
type Person struct {
	ID       int64    `json:"id"`
	Login    string   `json:"login"`
	Bot      bool     `json:"bot,omitempty"`      // a machine account, or an app acting for this person
	Formerly []string `json:"formerly,omitempty"` // logins that this id had before
}

// Role is a level of access to a repository. Higher roles include the lower ones.
type Role int

// The roles. Gitea has no maintain: its admins and owners are RoleAdmin.
const (
	RoleNone Role = iota
	RoleRead
	RoleWrite
	RoleMaintain
	RoleAdmin
)

// roleNamed returns the role that an entry of approvers asks for, or RoleNone.
func roleNamed(approver string) Role {
	switch approver {
	case "role:write":
		return RoleWrite
	case "role:maintain":
		return RoleMaintain
	case "role:admin":
		return RoleAdmin
	}
	return RoleNone
}

// Member is a person with their rights in one repository.
type Member struct {
	Person
	Role        Role     `json:"role"`
	RoleHidden  bool     `json:"role_hidden,omitempty"`  // the role may be higher: the bot can't see above write
	Teams       []string `json:"teams,omitempty"`        // which of the policy's teams they are in
	TeamsHidden []string `json:"teams_hidden,omitempty"` // the policy's teams that the bot can't read
}

// matches reports whether m is one of approvers, and has write access.
func (m Member) matches(approvers []string) bool {
	return m.Role >= RoleWrite && slices.ContainsFunc(approvers, func(approver string) bool {
		if role := roleNamed(approver); role != RoleNone {
			return m.Role >= role
		}
		return slices.Contains(m.Teams, approver) || strings.EqualFold(approver, m.Login)
	})
}
