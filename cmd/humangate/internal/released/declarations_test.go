package released

import (
	"fmt"
	"go/constant"
	"go/format"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

// declarations returns what other modules can see of packages, as Go source
// without bodies, in one file for each import path. Unlike a compiler's export
// data, a person can review it and every later Go can read it.
func declarations(t testing.TB, packages []*types.Package) *txtar.Archive {
	t.Helper()
	archive := &txtar.Archive{}
	for _, pkg := range packages {
		text, err := format.Source(declarePackage(pkg))
		check(t, err)
		archive.Files = append(archive.Files, txtar.File{Name: pkg.Path(), Data: text})
	}
	return archive
}

func isInternal(path string) bool { return slices.Contains(strings.Split(path, "/"), "internal") }

// declarer writes one package. A type that is unexported or internal, but within
// a caller's reach, is declared in that package too. So its fields and methods are
// guarded, while its name and its place may change.
type declarer struct {
	pkg     *types.Package
	met     map[string]*types.Package // by path
	imports map[string]bool
	names   map[types.Object]string // of all that is declared here
	todo    []types.Object
}

func declarePackage(pkg *types.Package) []byte {
	d := &declarer{pkg: pkg, met: map[string]*types.Package{}, imports: map[string]bool{}, names: map[types.Object]string{}}
	for _, name := range pkg.Scope().Names() {
		object := pkg.Scope().Lookup(name)
		if !object.Exported() {
			continue
		}
		// An alias of an internal type is that type's name, as far as a caller can tell.
		if alias, ok := object.(*types.TypeName); ok && alias.IsAlias() {
			if named, ok := types.Unalias(alias.Type()).(*types.Named); ok && d.isInternal(named.Obj()) && d.names[named.Obj()] == "" {
				d.names[alias], object = name, named.Obj()
			}
		}
		d.names[object], d.todo = name, append(d.todo, object)
	}
	var body strings.Builder
	for ; len(d.todo) > 0; d.todo = d.todo[1:] {
		body.WriteString(d.declare(d.todo[0]) + "\n")
	}
	text := fmt.Appendf(nil, "package %s\n", pkg.Name())
	for _, path := range slices.Sorted(maps.Keys(d.imports)) {
		text = fmt.Appendf(text, "import %q\n", path)
	}
	return append(text, body.String()...)
}

func (d *declarer) isInternal(object types.Object) bool {
	return object.Pkg() != nil && isInternal(object.Pkg().Path())
}

func (d *declarer) declare(object types.Object) string {
	name := d.names[object]
	switch object := object.(type) {
	case *types.Const:
		value := object.Val().ExactString()
		if object.Val().Kind() == constant.Float {
			value = "1.0 * " + value // which may be a fraction of whole numbers
		}
		if basic, ok := object.Type().(*types.Basic); ok && basic.Info()&types.IsUntyped != 0 {
			return fmt.Sprintf("const %s = %s", name, value)
		}
		return fmt.Sprintf("const %s %s = %s", name, d.spell(object.Type()), value)
	case *types.Var:
		return fmt.Sprintf("var %s %s", name, d.spell(object.Type()))
	case *types.Func:
		if object.Signature().TypeParams().Len() > 0 {
			return "func " + name + d.signature(object) + " {}" // a generic function must have a body
		}
		return "func " + name + d.signature(object)
	}
	if named, ok := object.Type().(*types.Named); ok {
		return d.declareType(name, named)
	}
	return fmt.Sprintf("type %s = %s", name, d.spell(types.Unalias(object.Type())))
}

func (d *declarer) declareType(name string, named *types.Named) string {
	text, receiver := "type "+d.spell(named)+" ", name
	if named.TypeParams().Len() > 0 {
		var parameters []string
		for parameter := range named.TypeParams().TypeParams() {
			parameters = append(parameters, parameter.Obj().Name())
		}
		receiver += "[" + strings.Join(parameters, ", ") + "]"
	}
	switch underlying := named.Underlying().(type) {
	case *types.Struct:
		text += "struct {\n" + d.fields(underlying) + "}"
	case *types.Interface:
		text += strings.NewReplacer("interface{", "interface {\n", "; ", "\n").Replace(d.spell(underlying))
	default:
		text += d.spell(underlying)
	}
	byName := func(a, b *types.Func) int { return strings.Compare(a.Name(), b.Name()) }
	for _, method := range slices.SortedFunc(named.Methods(), byName) {
		star := ""
		if _, ok := method.Signature().Recv().Type().(*types.Pointer); ok {
			star = "*"
		}
		if method.Exported() {
			text += fmt.Sprintf("\nfunc (%s%s) %s%s", star, receiver, method.Name(), d.signature(method))
		}
	}
	return text
}

// fields leaves out the private ones, but not that they keep == from working.
func (d *declarer) fields(s *types.Struct) (text string) {
	incomparable := ""
	for i := range s.NumFields() {
		switch field := s.Field(i); {
		case field.Embedded():
			text += d.spell(field.Type())
		case field.Exported():
			text += field.Name() + " " + d.spell(field.Type())
		default:
			if !types.Comparable(field.Type()) {
				incomparable = "_ [0]func()\n"
			}
			continue
		}
		if name, ok := jsonTag(s.Tag(i)); ok {
			text += fmt.Sprintf(" `json:%q`", name)
		}
		text += "\n"
	}
	return text + incomparable
}

func (d *declarer) signature(f *types.Func) string {
	return madeUpName.ReplaceAllString(strings.TrimPrefix(d.spell(f.Type()), "func"), "_")
}

var (
	markedName = regexp.MustCompile(`«([^»]+)»\.(\w+)`)
	madeUpName = regexp.MustCompile(`#\w+`) // the compiler's, for some results that have none
)

// spell writes a type, and notes what that needs imported or declared. go/types
// lets us choose only how a package is written, so names are marked and then replaced.
func (d *declarer) spell(t types.Type) string {
	marked := types.TypeString(t, func(pkg *types.Package) string {
		d.met[pkg.Path()] = pkg
		return "«" + pkg.Path() + "»"
	})
	return markedName.ReplaceAllStringFunc(marked, func(mark string) string {
		parts := markedName.FindStringSubmatch(mark)
		return d.refer(d.met[parts[1]].Scope().Lookup(parts[2]))
	})
}

func (d *declarer) refer(object types.Object) string {
	switch pkg := object.Pkg(); {
	case d.names[object] != "":
	case pkg == d.pkg:
		d.names[object], d.todo = object.Name(), append(d.todo, object)
	case d.isInternal(object):
		d.names[object], d.todo = pkg.Name()+"_"+object.Name(), append(d.todo, object)
	default:
		d.imports[pkg.Path()] = true
		return pkg.Name() + "." + object.Name()
	}
	return d.names[object]
}
