package standin

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/validator"
)

// GitHub's limits on one query.
const (
	maxPage  = 100
	maxNodes = 500_000
)

// Schema is the part of GitHub's GraphQL schema that the stand-in answers.
//
//go:embed schema.graphql
var Schema string

func schemaOf(text string) func() *ast.Schema {
	return sync.OnceValue(func() *ast.Schema { return gqlparser.MustLoadSchema(&ast.Source{Input: text}) })
}

var (
	wholeSchema     = schemaOf(Schema)
	stacklessSchema = schemaOf(strings.Replace(Schema, "  stack: PullRequestStack\n", "", 1))
)

// HideStacks makes GraphQL that of an Enterprise server from before native stacks.
func (s *Server) HideStacks() {
	defer s.lock()()
	s.stackless = true
}

// graphError is an entry of a reply's errors. They come with the status 200.
type graphError struct {
	Type    string   `json:"type,omitempty"`
	Path    ast.Path `json:"path,omitempty"`
	Message string   `json:"message"`
}

func (e *graphError) Error() string { return e.Message }

type graphReply struct {
	Data   any           `json:"data,omitempty"`
	Errors []*graphError `json:"errors,omitempty"`
}

// object is a value of an object type, which it names under "__typename". A field
// holds a scalar, an object, a list of objects, nil or a resolver.
type object map[string]any

// resolver makes a field's value from its arguments.
type resolver func(args map[string]any) (any, error)

// query is one GraphQL request.
type query struct {
	*call
	schema    *ast.Schema
	operation *ast.OperationDefinition
	variables map[string]any
	errors    []*graphError

	nodes, requests int // at most, if every page is full
}

func (s *Server) serveGraphQL(w http.ResponseWriter, req *http.Request) {
	body, err := io.ReadAll(req.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	q := &query{call: &call{s: s, req: req, body: body, header: http.Header{}, route: route{pattern: GraphQL}}, schema: wholeSchema()}
	unlock := s.lock()
	if q.who, q.authErr = s.authenticate(req); s.stackless {
		q.schema = stacklessSchema()
	}
	unlock()
	fault := q.prepare()
	s.shape(w, q.call, Request{Route: GraphQL, Body: string(body), Points: q.points()}, func(w http.ResponseWriter) {
		result, err := q.answer(fault)
		if err != nil {
			result = failure(err)
		}
		q.header.Set("Content-Type", "application/json; charset=utf-8")
		send(w, result.status, q.header, encode(result.body))
	})
}

// prepare reads the query, holds it to the schema and the limits, and finds the repository that it is about.
func (q *query) prepare() error {
	in, err := decode[struct {
		Query     string
		Variables map[string]any
	}](q.call)
	if err != nil {
		return err
	}
	doc, faults := gqlparser.LoadQueryWithRules(q.schema, in.Query, nil)
	if len(faults) > 0 {
		var field, parent string
		if _, err := fmt.Sscanf(faults[0].Message, "Cannot query field %q on type %q", &field, &parent); err == nil {
			return &graphError{Message: fmt.Sprintf("Field '%s' doesn't exist on type '%s'", field, parent)}
		}
		return &graphError{Message: faults[0].Message}
	} else if len(doc.Operations) != 1 {
		return &graphError{Message: "An operation name is required"}
	}
	q.operation = doc.Operations[0]
	if q.variables, err = validator.VariableValues(q.schema, q.operation, in.Variables); err != nil {
		return &graphError{Message: err.Error()}
	}
	for _, f := range q.fields(q.operation.SelectionSet, "Query") {
		if f.Name == "repository" {
			unlock := q.s.lock()
			q.repo = q.s.repoNamed(f.ArgumentMap(q.variables))
			unlock()
		}
	}
	if err := q.weigh(q.operation.SelectionSet, 1); err != nil || q.nodes <= maxNodes {
		return err
	}
	return &graphError{Type: "MAX_NODE_LIMIT_EXCEEDED", Message: fmt.Sprintf("This query requests up to %d possible nodes which exceeds the maximum limit of 500,000.", q.nodes)}
}

// weigh counts the nodes and requests of a selection that is made for so many parents.
func (q *query) weigh(set ast.SelectionSet, parents int) error {
	for _, f := range q.fields(set, "") {
		below := parents
		if f.Definition.Arguments.ForName("first") != nil {
			args := f.ArgumentMap(q.variables)
			size := whole(cmp.Or(args["first"], args["last"]))
			switch {
			case (args["first"] == nil) == (args["last"] == nil):
				return &graphError{Type: "MISSING_PAGINATION_BOUNDARIES", Message: "You must provide either a `first` or a `last` value to paginate the `" + f.Name + "` connection."}
			case size < 1 || size > maxPage:
				return &graphError{Type: "EXCESSIVE_PAGINATION", Message: fmt.Sprintf("Requesting %d records on the `%s` connection is outside the limits of 1 to 100.", size, f.Name)}
			}
			below *= size
			q.requests, q.nodes = q.requests+parents, q.nodes+below
		}
		if err := q.weigh(f.SelectionSet, below); err != nil {
			return err
		}
	}
	return nil
}

// points is a hundredth of the requests, rounded, and at least one.
func (q *query) points() int { return max((q.requests+50)/100, 1) }

// whole reads an Int, from the query's text or from its variables. It is 0 if there is none.
func whole(arg any) int { return int(number(fmt.Sprint(arg))) }

func (q *query) answer(fault error) (reply, error) {
	defer q.s.lock()()
	if q.authErr != nil || q.who.user == nil || q.who.app {
		return reply{}, errCredentials
	}
	fault = cmp.Or(q.charge(q.points()), fault)
	if refused, is := errors.AsType[*graphError](fault); is {
		return ok(graphReply{Errors: []*graphError{refused}})
	} else if fault != nil {
		return reply{}, fault
	}
	data := q.complete(q.root(), q.operation.SelectionSet, nil)
	return ok(graphReply{data, q.errors})
}

// fields returns those that a selection asks of a type, or with "" of any.
func (q *query) fields(set ast.SelectionSet, typeName string) (all []*ast.Field) {
	add := func(condition string, set ast.SelectionSet) {
		named := func(d *ast.Definition) bool { return d.Name == typeName }
		if typeName == "" || condition == "" || slices.ContainsFunc(q.schema.PossibleTypes[condition], named) {
			all = append(all, q.fields(set, typeName)...)
		}
	}
	for _, selection := range set {
		switch s := selection.(type) {
		case *ast.Field:
			all = append(all, s)
		case *ast.InlineFragment:
			add(s.TypeCondition, s.SelectionSet)
		case *ast.FragmentSpread:
			add(s.Definition.TypeCondition, s.Definition.SelectionSet)
		}
	}
	return all
}

// complete picks a selection from a value. A field that fails is null, and so is
// its parent if the field may not be.
func (q *query) complete(value any, set ast.SelectionSet, path ast.Path) any {
	switch value := value.(type) {
	case []object:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = q.complete(item, set, append(path, ast.PathIndex(i)))
		}
		return list
	case object:
		picked := map[string]any{}
		for _, f := range q.fields(set, fmt.Sprint(value["__typename"])) {
			at := append(path, ast.PathName(f.Alias))
			field := q.complete(q.resolve(value[f.Name], f, at), f.SelectionSet, at)
			if picked[f.Alias] = field; field == nil && f.Definition.Type.NonNull {
				return nil
			}
		}
		return picked
	}
	return value
}

func (q *query) resolve(value any, f *ast.Field, path ast.Path) any {
	resolve, lazy := value.(resolver)
	if !lazy {
		return value
	}
	value, err := resolve(f.ArgumentMap(q.variables))
	if err == nil {
		return value
	}
	kind := "FORBIDDEN"
	if errors.Is(err, errNotFound) {
		kind = "NOT_FOUND"
	}
	q.errors = append(q.errors, &graphError{kind, slices.Clone(path), err.Error()})
	return nil
}

// connection renders the page of items that args ask for. A cursor is the key of
// an item, and keys must rise for a client to page by them.
func connection[T any](args map[string]any, items []T, key func(T) int64, render func(T) object) object {
	total := len(items)
	if after, given := args["after"].(string); given {
		items = slices.DeleteFunc(slices.Clone(items), func(item T) bool { return key(item) <= number(after) })
	}
	info := object{"hasNextPage": false}
	if first := whole(args["first"]); first == 0 {
		items = items[max(len(items)-whole(args["last"]), 0):]
	} else if len(items) > first {
		items, info["hasNextPage"] = items[:first], true
	}
	nodes := []object{}
	for _, item := range items {
		nodes, info["endCursor"] = append(nodes, render(item)), fmt.Sprint(key(item))
	}
	return object{"nodes": nodes, "edges": nodes, "pageInfo": info, "totalCount": total}
}
