use serde_json::{Value, json};

use super::*;

const FILE: &str = "# the settings of an agent, which take more than one line of base64\nexport API_KEY='hunter2'\n";

fn gzip(text: &str) -> Vec<u8> {
    let mut packer = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(text.as_bytes()).unwrap();
    packer.finish().unwrap()
}

fn gunzip(bytes: &[u8]) -> String {
    std::io::read_to_string(MultiGzDecoder::new(bytes)).unwrap()
}

fn escaped(bytes: impl AsRef<[u8]>) -> String {
    percent_encode(bytes.as_ref(), NON_ALPHANUMERIC).to_string()
}

fn folded(base64: &str) -> String {
    base64.as_bytes().chunks(76).map(String::from_utf8_lossy).collect::<Vec<_>>().join("\n")
}

fn without_secret(text: &str) -> String {
    text.replace("hunter2", UNKNOWN)
}

#[test]
fn a_script_loses_its_secrets_and_keeps_its_commands() {
    let script = r#"DB_PASSWORD=hunter2
TOKEN=$(curl -X PUT http://imds/token)
SECRET="$(cat /a)" PASSWORD="${GIVEN:-hunter2}" API_KEY=${1:-hunter2} TOKEN=${TOKEN:-$(cat /b)}
PASSWORD=$(echo hunter2 | base64 -d)
PASSWORD=hunter2;systemctl start a; PASSWORD=hunter2&&/bin/a; sh -c 'TOKEN=hunter2 a b'
curl -u 'bob:hunter2' http://bob:hunter2@a/b --token "$(cat /a)"
printf "a\n" > /etc/kubernetes/kubelet/config
/etc/eks/bootstrap.sh lab
"#;
    assert_eq!(in_script(script), without_secret(script));
}

#[test]
fn a_secret_of_many_words_becomes_one_hole() {
    let script = |secret: &str| format!("export 'DB_PASSWORD={secret}' A=b\nPASSWORD='{secret}' /bin/a\n");
    assert_eq!(in_script(&script(r"it'\''s a,b&c")), script(UNKNOWN));
}

#[test]
fn secrets_are_found_under_gzip_and_base64() {
    let config = |file: &str| format!("#cloud-config\nwrite_files:\n- content: {file}\n  path: /a\n");
    let kept = in_user_data(&BASE64.encode(gzip(&config(&BASE64.encode(gzip(FILE))))));
    let kept = gunzip(&decode(&kept).unwrap());
    let file = kept.split_whitespace().nth(4).unwrap();
    assert_eq!((gunzip(&decode(file).unwrap()), config(file)), (without_secret(FILE), kept.clone()));
}

#[test]
fn a_file_of_ignition_loses_its_secrets_however_its_url_spells_it() {
    let plain: fn(Vec<u8>) -> String = |bytes| String::from_utf8(bytes).unwrap();
    let base64: fn(Vec<u8>) -> String = |bytes| String::from_utf8(BASE64.decode(bytes).unwrap()).unwrap();
    let packed: fn(Vec<u8>) -> String = |bytes| gunzip(&BASE64.decode(bytes).unwrap());
    for (url, read) in [
        (format!("data:,{}", escaped(FILE)), plain),
        (format!("data:text/plain;charset=utf-8,{}", escaped(FILE).replace("%27", "'")), plain),
        (format!("data:,{}", escaped(gzip(FILE))), |bytes| gunzip(&bytes)),
        (format!("data:;base64,{}", BASE64.encode(FILE)), base64),
        (format!("data:;base64,{}", escaped(BASE64.encode(gzip(FILE)))), packed),
    ] {
        let config = json!({"storage": {"files": [{"contents": {"source": url}}]}}).to_string();
        for config in [config.replace('/', r"\/"), config] {
            let kept: Value = serde_json::from_str(&in_script(&config)).unwrap();
            let source = kept["storage"]["files"][0]["contents"]["source"].as_str().unwrap();
            let content = percent_decode_str(source.split_once(',').unwrap().1).collect();
            assert_eq!(read(content), without_secret(FILE), "{config}");
        }
    }
    let butane = |file: &str| format!("source: 'data:,{}'\nmode: 420", escaped(file));
    assert_eq!(in_script(&butane(FILE)), butane(&without_secret(FILE)));
}

#[test]
fn base64_is_found_whatever_its_length_and_its_neighbours() {
    let here = |base64: &str| format!("base64 -d <<EOF\n{base64}\nEOF\n");
    for file in ["TOKEN=hunter2".to_owned(), FILE.to_owned(), format!("{FILE}\n"), format!("{FILE}\n\n")] {
        let (given, kept) = (here(&folded(&BASE64.encode(&file))), here(&BASE64.encode(without_secret(&file))));
        assert_eq!(in_script(&given), kept);
        let echoed = |text: &str| text.replace("base64 -d <<EOF\n", "echo '").replace("\nEOF", "' | base64 -d");
        assert_eq!(in_script(&echoed(&given)), echoed(&kept));
        assert_eq!(in_script(&json!({"contents": given}).to_string()), json!({"contents": kept}).to_string());
    }
}

#[test]
fn what_holds_no_secret_stays_byte_for_byte() {
    let packed = BASE64.encode(gzip(&(0..99).map(|number| number.to_string()).collect::<String>()));
    let script = format!("base64 -d <<EOF\n{}\nEOF\necho \"\\$A {packed}\"\n", folded(&packed));
    let config = json!({"contents": script, "source": format!("data:;base64,{}", escaped(&packed))}).to_string();
    for text in [script, config] {
        assert_eq!(in_script(&text), text);
    }
}

#[test]
fn what_cannot_be_searched_is_not_kept() {
    let (packed, large) = (gzip(FILE), gzip(&("\n".repeat(MOST_UNPACKED) + FILE)));
    let zip = b"PK\x03\x04 hunter2";
    for (given, kept) in [(&packed[..packed.len() - 1], GZIP), (&large, UNKNOWN.as_bytes()), (zip, &zip[..4])] {
        assert_eq!(in_user_data(&BASE64.encode(given)), BASE64.encode(kept));
    }
    let deep = (0..MOST_WRAPPINGS + 2).fold(FILE.to_owned(), |text, _| BASE64.encode(text));
    let innermost = std::iter::successors(Some(in_script(&deep)), |text| String::from_utf8(decode(text)?).ok()).last();
    assert_eq!(innermost.as_deref(), Some(UNKNOWN));
}
