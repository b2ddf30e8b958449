package gate

import "slices"

// NameApprovers returns a policy's approvers as the record's forge knows them.
func (r Record) NameApprovers(approvers []string) (names []string) {
	for _, name := range approvers {
		if r.NoMaintain && roleNamed(name) == RoleMaintain {
			name = "role:admin"
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func (r Record) listApprovers(approvers []string) string {
	return some(r.NameApprovers(approvers), 8, func(s string) string { return Code(clip(s, 100)) })
}
