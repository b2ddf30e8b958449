package workflow

import "strings"

// place says what may change at one place of a workflow or an action. Nothing may at or below a nil place.
type place struct {
	scalar   func(*comparison, pair) error // judges a scalar, changed or not
	field    func(key string) *place       // the places below a mapping
	item     *place                        // the place of a list's items
	anyOrder bool                          // the order of a mapping's keys means nothing
	isStep   bool                          // a mapping whose name may come, go or change
	isAxis   bool                          // a list of a matrix, which may gain versions
}

type places map[string]*place

func (ps places) only(key string) *place { return ps[key] }

func every(p *place) *place { return &place{field: func(string) *place { return p }} }

var (
	workflowSchema = &place{anyOrder: true, field: places{"env": env, "permissions": permissions, "jobs": every(job)}.only}
	actionSchema   = &place{anyOrder: true, field: places{
		"runs": {anyOrder: true, field: places{"env": env, "steps": steps}.only},
	}.only}

	job = &place{anyOrder: true, field: places{
		"uses": uses, "with": with, "env": env, "steps": steps, "permissions": permissions,
		"container": container, "services": every(container),
		"strategy": {anyOrder: true, field: places{"matrix": matrix}.only},
	}.only}
	permissions = &place{anyOrder: true}
	container   = &place{anyOrder: true, field: places{"env": env}.only}
	steps       = &place{item: &place{anyOrder: true, isStep: true, field: places{"uses": uses, "with": with, "env": env}.only}}
	uses        = &place{scalar: (*comparison).uses}

	with = &place{anyOrder: true, field: places{
		"node-version": toolVersion, "go-version": toolVersion, "python-version": toolVersion, "java-version": toolVersion,
		"ruby-version": toolVersion, "dotnet-version": toolVersion, "toolchain": toolVersion,
	}.only}
	toolVersion = &place{scalar: func(_ *comparison, p pair) error { return p.raises(isVersion) }}

	env = &place{field: func(name string) *place {
		if name == "VERSION" || name == "MSRV" || strings.HasSuffix(name, "_VERSION") {
			return envVersion
		}
		return nil
	}}
	envVersion = &place{scalar: func(_ *comparison, p pair) error { return p.raises(isDottedVersion) }}

	// The order of a matrix's keys is that of the words in its jobs' names, by which a branch requires them.
	matrix = &place{field: func(key string) *place {
		switch strings.ToLower(key) {
		case "exclude": // a higher version there leaves out a job that ran
			return nil
		case "include":
			return include
		}
		return axis
	}}
	include     = &place{item: every(matrixValue)}
	axis        = &place{isAxis: true, item: matrixValue}
	matrixValue = &place{scalar: (*comparison).matrixValue, field: every(&place{scalar: (*comparison).matrixValue}).field}
)

func (p *place) below(key string) *place {
	if p == nil || p.field == nil {
		return nil
	}
	return p.field(key)
}

func (p *place) ofItems() *place {
	if p == nil {
		return nil
	}
	return p.item
}
