package bootstrap

import (
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func quoteShell(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// shellBootstrapCalls finds the runs of bootstrap.sh without running anything: every branch counts as taken.
// A script that does not parse gives only a warning, since the parser is not bash itself.
func shellBootstrapCalls(scripts []excerpt) (calls []bootstrapCall, warnings []Warning) {
	for _, script := range scripts {
		variables := scriptVariables{}
		// A script may end in a binary payload, so what comes before a fault still counts.
		file, err := syntax.NewParser().Parse(strings.NewReader(script.text), "")
		if err != nil {
			place, problem := script, err.Error()
			if fault, ok := errors.AsType[syntax.ParseError](err); ok {
				place, problem = script.at(int(fault.Pos.Line()), int(fault.Pos.Col())), fault.Text
			}
			warnings = append(warnings, place.warnf("the script may stop at column %d: %s", place.column, problem))
			before := script.text[:len(script.text)-len(place.text)]
			if file, err = syntax.NewParser().Parse(strings.NewReader(before[:strings.LastIndexByte(before, '\n')+1]), ""); err != nil {
				continue
			}
		}
		syntax.Walk(file, func(node syntax.Node) bool {
			if args, found := variables.visitShell(node); found {
				calls = append(calls, bootstrapCall{script.at(int(node.Pos().Line()), int(node.Pos().Col())), args})
			}
			return true
		})
	}
	return calls, warnings
}

// visitShell notes assignments, and returns the kubelet's arguments if the node runs bootstrap.sh.
func (v scriptVariables) visitShell(node syntax.Node) (kubeletArgs string, found bool) {
	switch node := node.(type) {
	case *syntax.DeclClause:
		v.assignShell(node.Args)
	case *syntax.CallExpr:
		v.assignShell(node.Assigns)
		var words []string
		for _, word := range node.Args {
			words = append(words, v.shellFields(word)...)
		}
		command := slices.IndexFunc(words, func(word string) bool {
			return !strings.HasPrefix(word, "-") && !slices.Contains([]string{"sudo", "exec", "env", "bash", "sh", "source", "."}, path.Base(word))
		})
		if command < 0 || !isAL2Script(words[command], words[command+1:]) {
			return "", false
		}
		if i := slices.Index(words, "--kubelet-extra-args"); i >= 0 && i+1 < len(words) {
			kubeletArgs = words[i+1]
		}
		return kubeletArgs, true
	}
	return "", false
}

// isAL2Script knows the script under another path by its options, since bootstrap.sh is a common name.
func isAL2Script(command string, args []string) bool {
	return command == al2Script || path.Base(command) == "bootstrap.sh" && (slices.Contains(args, "--kubelet-extra-args") || slices.Contains(args, "--b64-cluster-ca"))
}

func (v scriptVariables) assignShell(assigns []*syntax.Assign) {
	for _, assign := range assigns {
		if assign.Name == nil || assign.Naked {
			continue
		}
		value := ""
		if assign.Append {
			value = v[assign.Name.Value]
		}
		if assign.Array != nil {
			value = unknownText
		} else if assign.Value != nil {
			value += v.shellText(assign.Value.Parts, false)
		}
		v[assign.Name.Value] = value
	}
}

// shellFields splits what an unquoted variable holds at white space.
func (v scriptVariables) shellFields(word *syntax.Word) []string {
	text := v.shellText(word.Parts, false)
	if _, variable := word.Parts[0].(*syntax.ParamExp); variable && len(word.Parts) == 1 {
		return strings.Fields(text)
	}
	return []string{text}
}

var (
	shellEscape       = regexp.MustCompile(`\\(?:\n|(.))`)
	shellQuotedEscape = regexp.MustCompile("\\\\(?:\n|([\"\\\\$`]))")
)

// shellText expands by hand because the library's expander looks users up on this machine and has no bound on braces.
func (v scriptVariables) shellText(parts []syntax.WordPart, quoted bool) string {
	var text strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			escape := shellEscape
			if quoted {
				escape = shellQuotedEscape
			}
			text.WriteString(escape.ReplaceAllString(part.Value, "$1"))
		case *syntax.SglQuoted:
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			text.WriteString(v.shellText(part.Parts, true))
		case *syntax.ParamExp:
			text.WriteString(v.shellParameter(part, quoted))
		default:
			text.WriteString(unknownText)
		}
	}
	return text.String()
}

func (v scriptVariables) shellParameter(p *syntax.ParamExp, quoted bool) string {
	switch {
	case p.Param == nil || p.Excl || p.Length || p.Index != nil || p.Slice != nil || p.Repl != nil:
		return unknownText
	case p.Exp == nil:
		return v.get(p.Param.Value)
	case p.Exp.Op != syntax.DefaultUnsetOrNull:
		return unknownText
	case v[p.Param.Value] != "":
		return v.get(p.Param.Value)
	case p.Exp.Word == nil:
		return ""
	default:
		return v.shellText(p.Exp.Word.Parts, quoted)
	}
}
