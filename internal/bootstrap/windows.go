package bootstrap

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

const windowsScript = "Start-EKSBootstrap.ps1"

func renderWindows(request Request) (UserData, error) {
	command, err := windowsBootstrap(request)
	if err != nil {
		return UserData{}, err
	}
	user := wholeExcerpt(userDataOf(request.Class)).cleaned()
	scripts, options := []excerpt{user}, []string(nil)
	if windowsTagged.MatchString(user.text) {
		if scripts, options, err = splitWindows(user); err != nil {
			return UserData{}, err
		}
	} else if tag := windowsOption.FindStringIndex(user.text); tag != nil {
		return UserData{}, user.from(tag[0]).trimmed().errorf("PowerShell would take this tag for code and run nothing; put the script before it between <powershell> and </powershell>")
	}
	var out strings.Builder
	out.WriteString("<powershell>\n")
	for _, script := range scripts {
		if tag := powershellTag.FindStringIndex(script.text); tag != nil {
			return UserData{}, script.from(tag[0]).errorf("this tag would break the block that holds the script; remove it, or build it from two strings")
		}
		if text := strings.Trim(script.text, "\n"); text != "" {
			// The empty line ends a command that the user left continued.
			out.WriteString(text + "\n\n")
		}
	}
	out.WriteString(command + "\n</powershell>\n")
	for _, option := range options {
		out.WriteString(option + "\n")
	}
	run, err := readPowerShell(scripts)
	if err != nil {
		return UserData{}, err
	}
	warnings, err := ownCallWarnings(run.calls, windowsScript)
	if err != nil {
		return UserData{}, err
	}
	for _, script := range scripts {
		if script = script.trimmed(); shellShebang.MatchString(script.text) {
			warnings = append(warnings, script.warnf("Windows runs this as PowerShell, whatever its first line says; rewrite it, or use a Linux family"))
		}
	}
	if request.Class.Spec.InstanceStorePolicy != "" {
		warnings = append(warnings, Warning{
			Key:     "spec.instanceStorePolicy",
			Message: "Windows nodes do not put ephemeral storage on local disks; remove it, and size spec.blockDeviceMappings instead",
		})
	}
	return UserData{Data: []byte(out.String()), Warnings: warnings}, nil
}

func windowsBootstrap(request Request) (string, error) {
	flags, dns, err := scriptArguments(request)
	if err != nil {
		return "", err
	}
	cluster := request.Cluster
	for _, value := range []string{cluster.Name, cluster.Endpoint, cluster.CABundle} {
		// The launch agent looks for tags before PowerShell sees any quote. And PowerShell may read the script in
		// the ANSI code page, where a byte of any UTF-8 character can be a curly quote, which ends a string.
		if strings.ContainsFunc(value, func(r rune) bool { return r > unicode.MaxASCII || r == '<' || r == '>' }) {
			return "", fmt.Errorf("on Windows the cluster's name, endpoint and CA bundle must be ASCII without < or >, and %q is not", value)
		}
	}
	quote := func(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
	command := fmt.Sprintf(`& "$env:ProgramFiles\Amazon\EKS\%s" -EKSClusterName %s -APIServerEndpoint %s -Base64ClusterCA %s -KubeletExtraArgs %s`,
		windowsScript, quote(cluster.Name), quote(cluster.Endpoint), quote(cluster.CABundle), quote(flags))
	if dns != "" {
		command += " -DNSClusterIP " + quote(dns)
	}
	return command, nil
}

const windowsElements = `powershell|script|persist|powershellArguments|runAsLocalSystem|detach`

var (
	powershellTag = regexp.MustCompile(`(?i)</?powershell>`)
	windowsOption = regexp.MustCompile(`(?im)^[ \t]*<(persist|powershellArguments|runAsLocalSystem|detach)>`)
	windowsTagged = regexp.MustCompile(`(?i)^\s*<(` + windowsElements + `)>`)
)

// splitWindows returns the text of the <powershell> elements, and the launch agent's other elements whole.
func splitWindows(data excerpt) (scripts []excerpt, options []string, err error) {
	for data = data.trimmed(); data.text != ""; data = data.trimmed() {
		opening := windowsTagged.FindStringSubmatch(data.text)
		if opening == nil {
			return nil, nil, data.errorf("this text is outside <powershell> and would not run; move it inside")
		}
		closing := regexp.MustCompile(`(?i)</` + opening[1] + `>`).FindStringIndex(data.text)
		if closing == nil {
			return nil, nil, data.errorf("%s is never closed; add </%s>", opening[0], opening[1])
		}
		inner := data.slice(len(opening[0]), closing[0])
		if tag := powershellTag.FindStringIndex(inner.text); tag != nil {
			return nil, nil, inner.from(tag[0]).errorf("this tag is inside %s; close that first", opening[0])
		}
		if strings.EqualFold(opening[1], "powershell") {
			scripts = append(scripts, inner)
		} else {
			options = append(options, data.text[:closing[1]])
		}
		data = data.from(closing[1])
	}
	return scripts, options, nil
}

var powershellBlock = regexp.MustCompile(`(?is)<powershell>(.*?)</powershell>`)

func readWindows(data []byte) (Node, error) {
	whole := wholeExcerpt(string(data)).cleaned()
	var scripts []excerpt
	for _, block := range powershellBlock.FindAllStringSubmatchIndex(whole.text, -1) {
		scripts = append(scripts, whole.slice(block[2], block[3]))
	}
	run, err := readPowerShell(scripts)
	if err != nil {
		return Node{}, err
	}
	return nodeAfter(run.calls, windowsScript)
}
