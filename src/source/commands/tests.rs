//! Checks what is left of commands, in each of the ways in which they are written.

use proptest::prelude::*;

use crate::source::{mask_command, mask_commands};

#[test]
fn programs_options_and_operators_stay_and_operands_go() {
    let cases = [
        (
            "nodetool -u bob -pw hunter2 drain; sleep 40",
            "nodetool -u *** -pw ******* drain; sleep 40",
        ),
        (
            "ENTRYPOINT java -Dmaps=abc --level=x -jar /app/a.jar",
            "ENTRYPOINT java -Dmaps=*** --level=* -jar /app/a.jar",
        ),
        (
            r#"command: ["sh", "-c", "stop -pabcd && sleep 5"]"#,
            r#"command: ["sh", "-c", "stop -p**** && sleep 5"]"#,
        ),
        (
            r#"ENV A=abc OPTS="-Xmx1g -Dwait=50s -Db=abc""#,
            r#"ENV A=*** OPTS="-Xmx1g -Dwait=50s -Db=***""#,
        ),
        (
            "curl http://localhost:8080/drain?abc",
            "curl http://localhost:8080/drain****",
        ),
    ];
    for (command, expected) in cases {
        assert_eq!(mask_command(command), expected);
    }
}

#[test]
fn an_operand_is_hidden_in_scripts_dockerfiles_yaml_json_and_xml() {
    for command in [
        "vault login hunter2",
        "unlock --pin 4242",
        "unlock --port 80 --pin 4242",
        "tool -p 'a; hunter2'",
        "tool -p \"a && hunter2\"",
        "tool -p a&hunter2",
        "tool `id` hunter2",
        "tool -p $hunter2",
        "tool \\\n  hunter2",
        "tool # was: tool hunter2",
        "tool ${X:-hunter2}",
        "X=hunter2 Y='hunter2' tool",
        "X=\"hunter2 hunter2\" tool",
        "ENV X hunter2",
        "curl https://example.com/hunter2",
        "curl http://localhost:8080/hunter2",
        "curl http://localhost:hunter2@example.com",
        "curl -H 'X-Id: hunter2' -d '{\"id\": \"hunter2\"}'",
        "CMD [\"tool\",\"hunter2\"]",
        "CMD [“tool”, “hunter2”]",
        "args: [-x, hunter2]",
        "command:\n- tool\n- hunter2\n- 'hunter2 hunter2'",
        "\"command\": [\n  \"tool\",\n  \"hunter2\"\n]",
        "command:\n- sh\n- -c\n- >-\n  tool\n  hunter2",
        "command:\n- sh\n- -c\n- |\n  tool hunter2\n  other hunter2",
        "command:\n- tool\n- -p\n- |\n  hunter2",
        "command: [sh, -c, \"tool \\\"a; hunter2\\\"\"]",
        "command: [sh, -c, 'tool ''a; hunter2'' b']",
        "stop: tool hunter2",
        "OPTS: -Dx=hunter2",
        "env: [{name: A, value: hunter2}, {name: B, value: hunter2 hunter2}]",
        "stop: tool {{ .Values.x | default \"hunter2\" }}hunter2",
        "<entrypoint><arg>tool</arg>\n<arg>hunter2</arg></entrypoint>",
        "entrypoint = ['tool',\n  'hunter2']",
    ] {
        let shown = mask_command(command);
        assert!(
            !shown.contains("hunter2") && !shown.contains("4242"),
            "{shown}"
        );
    }
}

#[test]
fn harmless_lines_are_shown_whole() {
    for line in [
        "FROM eclipse-temurin:21-jre AS runtime",
        "ENTRYPOINT exec java $JAVA_OPTS -jar ${HOME}/app.jar \"$@\" 2>&1 | tee /tmp/app.log",
        "CMD [\"npm\", \"run\", \"start:prod\"]",
        "serve --port 8080 --log $(hostname)",
        "command: [\"sleep\", \"$(DELAY)\"]",
        "spring-boot     = \"3.5.11\"",
        "trap 'kill -TERM $pid' TERM INT",
        "lifecycle: {preStop: {exec: {command: [sleep, \"35\"]}}}",
        "command:\n  - /bin/sh\n  - -c\n  - |\n    drain --now\n    flush\n    sleep 2.5",
        "terminationGracePeriodSeconds: 30  # must cover the drain",
        "terminationGracePeriodSeconds: {{ include \"shop.grace\" . }}",
        "nginx.ingress.kubernetes.io/proxy-next-upstream: error timeout non_idempotent",
        "{\"name\": \"orders\", \"scripts\": {\"start\": \"node server.js\"}}",
        "CMD serve  # gracelint: ignore shell-form-entrypoint",
    ] {
        assert_eq!(mask_command(line), line);
    }
}

#[test]
fn a_label_on_one_word_shows_it_and_a_label_on_several_does_not() {
    let command = "serve --mode fast --id abc";
    let first_line = 0;
    let on_fast = 13..17;
    let on_all = 0..command.len();

    assert_eq!(
        mask_commands(command, first_line, &[on_fast, on_all]),
        "serve --mode fast --id ***"
    );
}

#[test]
fn a_line_is_read_as_part_of_the_entry_above_it() {
    let text = "name: it's\ncommand:\n  - tool\n  - hunter2";
    let last_line = text.rfind('\n').unwrap_or_default() + 1;

    let no_labels = [];
    assert!(mask_commands(text, last_line, &no_labels).ends_with("- tool\n  - *******"));
}

proptest! {
    #[test]
    fn masking_keeps_length_and_lines(text in r#"[-a1é$#:=;&|<>{}\[\],'"\\ \n]{0,40}"#) {
        let shown = mask_command(&text);

        prop_assert_eq!(shown.len(), text.len());
        prop_assert_eq!(shown.lines().count(), text.lines().count());
    }
}
