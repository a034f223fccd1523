//! The YAML in what is copied from a terminal, a script or a manual. Lines keep their numbers.

/// The programs whose command line may stand above YAML, or open a here-document of it.
const PROGRAMS: [&str; 11] =
    ["aws", "cat", "clusterctl", "eksctl", "envsubst", "helm", "k", "kops", "kubectl", "sudo", "tee"];

/// `text` with all that is not YAML made blank.
pub(crate) fn yaml(text: &str) -> String {
    let has_here_documents = text.lines().any(|line| terminator(line).is_some());
    let mut open = None;
    let keep = |line| match open {
        Some(end) if str::trim(line) == end => {
            open = None;
            "---"
        }
        None if has_here_documents => {
            open = terminator(line);
            ""
        }
        None if line.starts_with("```") || command(line).is_some() => "---",
        _ => line,
    };
    text.lines().map(keep).flat_map(|line| [line, "\n"]).collect()
}

/// What a command printed, and the number of lines that its prompt took.
pub(crate) fn below_prompt(text: &str) -> (&str, u64) {
    match text.split_once('\n') {
        Some((first, rest)) if command(first).is_some_and(|typed| typed != first) => (rest, 1),
        _ => (text, 0),
    }
}

/// What was typed, if `line` is a command or a prompt. Those start in the first column, where YAML has only keys.
fn command(line: &str) -> Option<&str> {
    let is_program = |text: &str| text.split([' ', '<']).next().is_some_and(|word| PROGRAMS.contains(&word));
    if is_program(line) {
        return Some(line);
    }
    let (prompt, typed) = line.split_once(['$', '%', '>', '#', '❯', '➜'])?;
    let is_yaml = line.starts_with([' ', '\t', '-', '#', '{', '"']) || prompt.contains(": ");
    let is_prompt = prompt.is_empty() || prompt.contains('@') || prompt.starts_with("PS ");
    let ends_prompt = typed.is_empty() || typed.starts_with(' ');
    (!is_yaml && ends_prompt && (is_prompt || is_program(typed.trim_start()))).then_some(typed)
}

/// The word that ends the here-document that `line` opens.
fn terminator(line: &str) -> Option<&str> {
    let word = command(line)?.split_once("<<")?.1.trim_start_matches(['-', ' ', '\'', '"', '\\']);
    word.split(|letter: char| !letter.is_alphanumeric() && letter != '_').next().filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use super::yaml;

    #[test]
    fn prompts_and_here_documents_go_and_lines_stay() {
        for prompt in ["$ kubectl get cm", "me@box:~/a$ k get cm", "[me@box ~]# cat a", "PS C:\\> type a", "```yaml"] {
            assert_eq!(yaml(&format!("{prompt}\na: 1")), "---\na: 1\n");
        }
        assert_eq!(yaml("set -e\ncat <<'EOF' | kubectl apply -f -\na: 1\nEOF\necho done"), "\n\na: 1\n---\n\n");
    }

    #[test]
    fn yaml_that_holds_commands_is_left_alone() {
        let text = "# cat a\nrun: me@box $ cat <<EOF\nk: >\n  cat <<EOF\n  $ a\n  EOF\n<<: *a\n";
        assert_eq!(yaml(text), text);
    }
}
