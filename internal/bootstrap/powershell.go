package bootstrap

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// PowerShell takes typographic quotes for plain ones.
const (
	singleQuotes = "'‘’‚‛"
	doubleQuotes = "\"“”„"
)

// maxBracketDepth bounds the recursion.
const maxBracketDepth = 200

// powerShell reads enough of the language to follow strings into the bootstrap
// command, and to find what would swallow a command that is added after a script.
type powerShell struct {
	script    excerpt
	offset    int
	depth     int
	variables scriptVariables
	calls     []bootstrapCall
}

func readPowerShell(scripts []excerpt) (*powerShell, error) {
	p := &powerShell{variables: scriptVariables{}}
	for _, script := range scripts {
		p.script, p.offset = script, 0
		if err := p.block(0); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (p *powerShell) rest() string { return p.script.text[p.offset:] }

// take consumes a match of a pattern that is anchored at the start.
func (p *powerShell) take(pattern *regexp.Regexp) []string {
	match := pattern.FindStringSubmatch(p.rest())
	if match != nil {
		p.offset += len(match[0])
	}
	return match
}

func (p *powerShell) next() rune {
	r, size := utf8.DecodeRuneInString(p.rest())
	p.offset += size
	return r
}

func (p *powerShell) nextIsOneOf(set string) bool {
	r, _ := utf8.DecodeRuneInString(p.rest())
	return strings.ContainsRune(set, r)
}

var (
	psBlank      = regexp.MustCompile("^([ \t\r]+|`\n|(?s:<#.*?#>)|#.*|--%.*)")
	psAssignment = regexp.MustCompile(`^(?:\[\w+\]\s*)?\$([\w:]+)[ \t]*(\+?)=`)
	psVariable   = regexp.MustCompile(`^\$(?:\{([^}\n]*)\}|(\w+(?::\w+)?))`)
	psHereStart  = regexp.MustCompile(`^@(['"])[ \t]*\n`)
)

// block reads statements up to a closing bracket, or to the end if there is none to wait for.
func (p *powerShell) block(closing rune) error {
	opening := max(p.offset-1, 0)
	p.depth++
	if p.depth > maxBracketDepth {
		return p.script.from(opening).errorf("brackets are nested too deeply")
	}
	defer func() { p.depth-- }()
	for p.rest() != "" {
		if err := p.statement(); err != nil {
			return err
		}
		switch start, r := p.offset, p.next(); r {
		case closing:
			return nil
		case ')', '}':
			return p.script.from(start).errorf("%c closes nothing; PowerShell would run none of the script, nor the bootstrap after it", r)
		}
	}
	if closing != 0 {
		return p.unclosed(opening, "bracket")
	}
	return nil
}

func (p *powerShell) unclosed(offset int, what string) error {
	return p.script.from(offset).errorf("this %s is never closed, and would swallow the bootstrap command; close it", what)
}

func (p *powerShell) statement() error {
	var words, assignment []string
	start := p.offset
	for p.rest() != "" && !p.nextIsOneOf("\n;|)}") {
		if p.take(psBlank) != nil {
			continue
		}
		if strings.HasPrefix(p.rest(), "<#") {
			return p.unclosed(p.offset, "comment")
		}
		if words == nil && assignment == nil {
			start = p.offset
			if assignment = p.take(psAssignment); assignment != nil {
				continue
			}
		}
		word, err := p.word()
		if err != nil {
			return err
		}
		words = append(words, word)
	}
	if len(words) == 0 {
		return nil
	}
	invoked := words[0] == "&" || words[0] == "."
	if assignment != nil && !invoked {
		p.assign(strings.ToLower(assignment[1]), assignment[2] == "+", words)
		return nil
	}
	if invoked {
		words = words[1:]
	} else if p.depth > 1 && len(words) == 1 {
		return nil // A path in brackets is a value.
	}
	if p.depth == 1 && len(words) > 0 && strings.EqualFold(words[0], "exit") && len(p.calls) == 0 {
		return p.script.from(start).errorf("exit would end the script before the node joins the cluster; remove it")
	}
	p.noteCall(start, words)
	return nil
}

func (p *powerShell) assign(name string, appends bool, words []string) {
	value := words[0]
	switch {
	case strings.EqualFold(value, "Join-Path"):
		value = strings.Join(words[1:], `\`)
	case len(words) > 1:
		value = unknownText
	}
	if appends {
		value = p.variables.get(name) + value
	}
	p.variables[name] = value
}

func (p *powerShell) noteCall(start int, words []string) {
	if len(words) == 0 || !strings.HasSuffix(strings.ToLower(words[0]), strings.ToLower(windowsScript)) {
		return
	}
	call := bootstrapCall{place: p.script.from(start)}
	if i := slices.IndexFunc(words, func(word string) bool { return strings.EqualFold(word, "-KubeletExtraArgs") }); i >= 0 && i+1 < len(words) {
		call.kubeletArgs = words[i+1]
	}
	p.calls = append(p.calls, call)
}

// word consumes at least one character.
func (p *powerShell) word() (string, error) {
	var word strings.Builder
	for p.rest() != "" && !p.nextIsOneOf(" \t\r\n;|)}") && !strings.HasPrefix(p.rest(), "`\n") {
		// A comment may follow a string or a bracket directly, but within a bare word # is a letter.
		ended := p.nextIsOneOf(singleQuotes + doubleQuotes + "({$")
		piece, err := p.piece()
		if err != nil {
			return "", err
		}
		word.WriteString(piece)
		if ended && p.nextIsOneOf("#<") || word.String() == "&" {
			break
		}
	}
	return word.String(), nil
}

func (p *powerShell) piece() (string, error) {
	start := p.offset
	if here := p.take(psHereStart); here != nil {
		text, _, closed := strings.Cut(p.script.text[p.offset-1:], "\n"+here[1]+"@")
		if !closed {
			return "", p.unclosed(start, "here-string")
		}
		p.offset += len(text) + 2
		if here[1] == `"` && strings.Contains(text, "$") {
			return unknownText, nil
		}
		return strings.TrimPrefix(text, "\n"), nil
	}
	switch {
	case p.nextIsOneOf(singleQuotes):
		return p.quoted(singleQuotes)
	case p.nextIsOneOf(doubleQuotes):
		return p.quoted(doubleQuotes)
	case p.nextIsOneOf("("):
		p.next()
		return unknownText, p.block(')')
	case p.nextIsOneOf("{"):
		p.next()
		return unknownText, p.block('}')
	default:
		return p.expandable()
	}
}

// expandable reads one character, escape or expansion.
func (p *powerShell) expandable() (string, error) {
	if variable := p.take(psVariable); variable != nil {
		return p.variables.get(strings.ToLower(variable[1] + variable[2])), nil
	}
	if strings.HasPrefix(p.rest(), "$(") {
		p.offset += 2
		return unknownText, p.block(')')
	}
	r := p.next()
	if r == '`' {
		if r = p.next(); strings.ContainsRune("nrt", r) {
			r = ' '
		}
	}
	return string(r), nil
}

func (p *powerShell) quoted(quotes string) (string, error) {
	start := p.offset
	p.next()
	var text strings.Builder
	for p.rest() != "" {
		switch {
		case p.nextIsOneOf(quotes):
			p.next()
			if !p.nextIsOneOf(quotes) { // A doubled quote stands for itself.
				return text.String(), nil
			}
			text.WriteRune(p.next())
		case quotes == singleQuotes:
			text.WriteRune(p.next())
		default:
			piece, err := p.expandable()
			if err != nil {
				return "", err
			}
			text.WriteString(piece)
		}
	}
	return "", p.unclosed(start, "string")
}
