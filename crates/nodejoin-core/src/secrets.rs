//! What a secret looks like.

use std::sync::LazyLock;

use regex::Regex;

/// What stands in for a secret.
pub const REDACTED: &str = "[redacted]";

/// Each pattern's first group is the context to keep; so is `after`. The rest of its match is a secret.
static SECRETS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    // Quotes come escaped to any depth in nested error messages.
    let quote = r#"\\*["']"#;
    let bare = r#"[^\s"'\\,;&\[][^\s"'\\,;&]*"#;
    let password = r"(?i:password(?:_?hash)?|passwd|passphrase|_pass|_pwd|licen[cs]e[_-]?key|auth[_-]?key|dockerconfigjson|secret[_-]?(?:access[_-]?)?key|client[_-]?secret|(?:session|security|auth|access)[_-]?token|api[_-]?key|private[_-]?key|key-data|certificate[_-]?key)";
    let token = r"(?i:token|secret|signature|credential|activation[_-]?code)";
    let name = format!("(?:{password}|{token})");
    let base64 = "[A-Za-z0-9+/]";
    // Formatters align values with any number of blanks.
    let is = r"[ \t]*[:=][ \t]*";
    [
        r"(-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----)(?s:.*?-----END [A-Z ]*-----|.+)".to_owned(),
        // A bootstrap token's id is public and tells which token it was.
        r"((?:^|[^a-z0-9.]|\\[nt])[a-z0-9]{6}\.)[a-z0-9]{16}(?-u:\b)".to_owned(),
        r"(k8s-aws-v1\.)[A-Za-z0-9_=-]+".to_owned(),
        r"()eyJ[A-Za-z0-9_-]{8,}(?:\.[A-Za-z0-9_=-]*){0,2}".to_owned(),
        r"()(?:AKIA|ASIA)[A-Z0-9]{16}".to_owned(),
        r"()(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|tskey-|hvs\.|dckr_pat_)[A-Za-z0-9_-]{16,}".to_owned(),
        format!(r"((?i:authorization)(?:{quote})?[:=] ?\[?(?:{quote})?(?i:basic|bearer|token|x-aws-sts) +){bare}"),
        r"((?i:bearer) +)[A-Za-z0-9._~+/=-]{12,}".to_owned(),
        r"(://[^/\s:@]*:)[^/\s]+(?<after>@)".to_owned(),
        format!(r"((?i:proxy)(?:{quote})?{is}[^\s:/@]+:)[^\s/]+(?<after>@)"),
        r"(https?://)[A-Za-z0-9_-]{16,}(?<after>@)".to_owned(),
        r"(hooks\.slack\.com/[a-z]+/|/api/webhooks/)[A-Za-z0-9/_-]+".to_owned(),
        // "-----BEGIN", in base64.
        r"()LS0tLS1CRUdJTi[A-Za-z0-9+/=]{16,}".to_owned(),
        format!(r"({quote}auth{quote}: ?{quote})[A-Za-z0-9+/=]+"),
        format!(r"((?:^|\s)auth ?= ?(?:{quote})?)[A-Za-z0-9+/=]{{12,}}"),
        format!(r"((?i:aws_secret_access_key|aws_session_token) +(?:{quote})?)[A-Za-z0-9+/=]{{20,}}"),
        r"((?: -u| --user|--creds)[ =][^\s:]+:)\S+".to_owned(),
        r"(login (?:\S+ ){0,4}?-p )\S+".to_owned(),
        // A shell's default, as in `${TOKEN:-value}` and `TOKEN=${1:-value}`.
        format!(
            r"((?:\$\{{(?-u:\w)*{name}|{name}\S?=(?:{quote})?\$\{{(?-u:\w)+):?[-=](?:{quote})?)[^}}$`\x22'\\\[\n][^}}\x22'\\\n]*"
        ),
        // A value that is only dressed up, as in `TOKEN=$(echo dmFsdWU= | base64 -d)`.
        format!(r"({name}\S?=(?:{quote})?(?:\$\(|`)echo +(?:-n +)?(?:{quote})?)[^\s$`\x22'\\\[|)-][^\s`\x22'\\|)]*"),
        format!(r#"({name}(?:{quote})?{is}\\*")(?:\\*[^"\\])+"#),
        format!(r"({name}(?:{quote})?{is}\\*')(?:\\*[^'\\])+"),
        // As in `DB_PASSWORD_PROD=`. A path or a variable only says where the secret is.
        format!(r"((?:PASSWORD|PASSWD|SECRET|TOKEN|API_KEY)(?:_[A-Z0-9]+)+=(?:{quote})?)[^\s\x22'\\\[/$`][^\s\x22'\\]*"),
        // A .netrc, on one line or several.
        r"((?:machine|login) +\S+(?:\s|\\n)+password +|(?m:^)[ \t]*password +)[^\s\x22'\\=:]+(?<after>(?m:[ \t]*\r?$)|[\x22'\\]| +(?:login|machine) )".to_owned(),
        format!(r"({name}=){bare}"),
        // The `:-` of a default is no assignment.
        format!(r"({password}(?:[ \t]*=[ \t]*|[ \t]*:[ \t]+|[ \t]+:)){bare}"),
        format!(r"({password}:)(?:[-=]?[^\s\x22'\\,;&\[$}}=-]|[$}}]|[-=]{{2}})[^\s\x22'\\,;&]*"),
        format!(r"(--[a-z-]*(?:{password}|token) +(?:{quote})?)[^\s\x22'\\\[`-][^\s\x22'\\]*"),
        // "token: " also leads into prose ("failed to verify token: arn ..."), whose words are shorter.
        format!(
            r"({token}[ \t]*[:=][ \t]+)(?:[A-Za-z0-9._~+/=-]{{20,}}|[A-Za-z._~+/=-]*[0-9][A-Za-z0-9._~+/=-]{{5,}})"
        ),
        // Base64 that is shorter still is padded, or ends its line and has capitals where no word does.
        format!(r"({token}[ \t]*[:=][ \t]+){base64}{{2,}}={{1,2}}(?<after>[\s\\,}}]|$)"),
        format!(r"({token}[ \t]*[:=][ \t]+){base64}*[A-Z][a-z]?[A-Z]{base64}{{2,}}(?<after>[ \t]*(?:[\r\n#]|\\n|$))"),
    ]
    .iter()
    .map(|pattern| Regex::new(pattern).expect("the tests compile the secret patterns"))
    .collect()
});

/// Replaces the tokens, keys and passwords in `raw`.
pub fn redact(raw: &str) -> String {
    let replacement = format!("${{1}}{REDACTED}${{after}}");
    SECRETS.iter().fold(raw.to_owned(), |text, secret| {
        if secret.is_match(&text) { secret.replace_all(&text, &replacement).into_owned() } else { text }
    })
}

/// How user data starts in base64: `#!/`, `#cloud`, gzip, `MIME-V`, `Content-T`, `[settings`, `<power`, `apiVersio`,
/// `{"ignitio` and `---`.
static ENCODED: LazyLock<Regex> = LazyLock::new(|| {
    let starts = "IyEv|I2Nsb3Vk|H4sI|TUlNRS1W|Q29udGVudC1U|W3NldHRpbmdz|PHBvd2Vy|YXBpVmVyc2lv|eyJpZ25pdGlv|LS0tC";
    // Ignition holds each file in a URL.
    let url = r#"((?-u:\b)data:(?:[a-z]+/[a-z0-9.+-]+)?(?:;[A-Za-z0-9=-]+)*,)[^\s"\\\[][^\s"\\]*"#;
    Regex::new(&format!("{url}|(?:{starts})[A-Za-z0-9+/=]{{16,}}")).expect("the tests compile this pattern")
});

/// Replaces user data in base64 and the content of `data:` URLs, in which no secret can be seen but any can be read.
pub fn redact_encoded(raw: &str) -> String {
    ENCODED.replace_all(raw, format!("${{1}}{REDACTED}")).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_replaced_and_their_context_kept() {
        for (raw, safe) in [
            ("join --token abcdef.0123456789abcdef --v=2", "join --token [redacted] --v=2"),
            ("the token abcdef.0123456789abcdef is unknown", "the token abcdef.[redacted] is unknown"),
            ("Authorization: Bearer abc", "Authorization: Bearer [redacted]"),
            ("sent k8s-aws-v1.aHR0cHM6Ly9zdHMu", "sent k8s-aws-v1.[redacted]"),
            ("jwt eyJhbGciOiJSUzI1NiJ9.eyJzdWIiOiJ4In0.c2ln end", "jwt [redacted] end"),
            ("via http://bob:p@ss@proxy:3128/x", "via http://bob:[redacted]@proxy:3128/x"),
            ("AWS_SECRET_ACCESS_KEY=wJalr/K7MDENG next", "AWS_SECRET_ACCESS_KEY=[redacted] next"),
            ("id ASIAIOSFODNN7EXAMPLE", "id [redacted]"),
            (r#"{\"password\":\"two words\"}"#, r#"{\"password\":\"[redacted]\"}"#),
            ("?X-Amz-Signature=0a1b&X-Amz-Expires=60", "?X-Amz-Signature=[redacted]&X-Amz-Expires=60"),
            ("ctr pull --user AWS:hunter2 image", "ctr pull --user AWS:[redacted] image"),
            ("docker login -u bob -p hunter2 host", "docker login -u bob -p [redacted] host"),
            ("client-key-data: LS0tLS1CRUdJTg==", "client-key-data: [redacted]"),
            ("auth = Ym9iOmh1bnRlcjI=", "auth = [redacted]"),
            ("DB_PASS=hunter2 PWD=/root", "DB_PASS=[redacted] PWD=/root"),
            ("clone https://0123456789abcdef0123@example.com/a", "clone https://[redacted]@example.com/a"),
            ("https://hooks.slack.com/services/T0/B0/abc: x", "https://hooks.slack.com/services/[redacted]: x"),
            ("echo LS0tLS1CRUdJTiBSU0EgUFJJVkFURSBLRVkt | base64", "echo [redacted] | base64"),
            (r#"{"auth":"Ym9iOmh1bnRlcjI="}"#, r#"{"auth":"[redacted]"}"#),
            ("set aws_secret_access_key wJalrXUtnFEMI/K7MDENG/bPx", "set aws_secret_access_key [redacted]"),
            (r#"token     = "hunter""#, r#"token     = "[redacted]""#),
            ("password:\thunter", "password:\t[redacted]"),
            (r#"https-proxy = "bob:hunter@proxy:3128""#, r#"https-proxy = "bob:[redacted]@proxy:3128""#),
            ("token: fake-token-12345678", "token: [redacted]"),
            ("run ${API_TOKEN:-hunter} ${SECRET:=two words}", "run ${API_TOKEN:-[redacted]} ${SECRET:=[redacted]}"),
            (
                r#"run "${DB_PASSWORD:-hunter}" ${TOKEN-'a'}"#,
                r#"run "${DB_PASSWORD:-[redacted]}" ${TOKEN-'[redacted]'}"#,
            ),
            ("PASSWORD=$(echo aHVudGVy | base64 -d)", "PASSWORD=[redacted] [redacted] | base64 -d)"),
            ("password:hunter password:-hunter", "password:[redacted] password:[redacted]"),
            ("  secret: aHVudGVyMg== # a", "  secret: [redacted] # a"),
            ("  token: aHVudGVy\n  a: b", "  token: [redacted]\n  a: b"),
            (r#""passwordHash": "$6$a$b""#, r#""passwordHash": "[redacted]""#),
            ("DB_PASSWORD_PROD='hunter2' TOKEN_FILE=/a", "DB_PASSWORD_PROD='[redacted]' TOKEN_FILE=/a"),
            (r#"password="hun\ter" a"#, r#"password="[redacted]" a"#),
            (
                "echo 'machine a.example login bob password hunter'",
                "echo 'machine a.example login bob password [redacted]'",
            ),
            ("  password hunter\r\n", "  password [redacted]\r\n"),
            ("TOKEN=${1:-two words} a", "TOKEN=[redacted] a"),
            (r#"password="it's" secret='a"b'"#, r#"password="[redacted]" secret='[redacted]'"#),
            ("-----BEGIN PGP PRIVATE KEY BLOCK----- lQ", "-----BEGIN PGP PRIVATE KEY BLOCK-----[redacted]"),
            (r"-----BEGIN EC PRIVATE KEY-----\nMHcCAQ", "-----BEGIN EC PRIVATE KEY-----[redacted]"),
        ] {
            assert_eq!(redact(raw), safe);
            assert_eq!(redact(safe), safe, "redacting twice changes nothing");
        }
    }

    #[test]
    fn a_file_in_a_url_is_replaced() {
        let line = |content| format!(r#"{{"source":"data:,{content}"}} data:text/plain;base64,{content} metadata:,a"#);
        assert_eq!(redact_encoded(&line("KEY%3Dhunter2")), line(REDACTED));
    }

    #[test]
    fn names_that_a_diagnosis_needs_are_kept() {
        for line in [
            r#"failed to verify token: arn "arn:aws:sts::111122223333:assumed-role/nodes/i-0abc""#,
            "not authorized to perform: ecr:GetAuthorizationToken on resource: *",
            "Get https://10.0.0.1:6443/api/v1/nodes?timeout=10s: i/o timeout",
            "image public.ecr.aws/eks/pause@sha256:0a1b2c",
            "failed to get token: Unauthorized",
            "failed to get token: AccessDenied",
            "failed to read token: EOF",
            "password authentication failed for user",
            "run ${TOKEN:-} ${PASSWORD:-$OTHER}",
            "open /etc/secret-userdata.txt",
        ] {
            assert_eq!(redact(line), line);
        }
    }
}
