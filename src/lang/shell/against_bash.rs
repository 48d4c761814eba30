//! Runs each case in real bash for every choice of two flags, and compares the arguments that `show` gets.

use std::{process, sync::Arc};

use typed_arena::Arena;

use super::{Host, Script, Shell};
use crate::lang::{Command, Condition, Predicate, Text, limits::Budget};

const CASES: &[&str] = &[
    r#"x='a  b'; show $x "$x" '$x' a\ b "" ''$x"c d" $'e\tf' "\$\"" "#,
    r#"p=foo-bar-1.2.3; show ${p%.*} ${p%%.*} ${p#*-} ${p##*-} ${p/-/_} ${p//[.-]/} ${p/#foo/x} ${p/%3/x} ${p/-bar}"#,
    r#"p=abcdef; show ${p:1} ${p:1:2} ${p: -2} ${p::-1} ${#p} ${p^} ${p^^} ${p%?}.${p: -1} "${p/"?"/x}""#,
    r#"e=; show "${e:-a b}" ${e:-a b} ${e:-"a b"} "${e-x}" "${u-x}" "${e:+x}" "${e+x}" "${u:=80;90}" "$u" ${e:-${u}}"#,
    r#"a=( x "y z" ); a+=( w ); a[0]=v; show "${a[@]}" ${a[*]} "${a[*]}" "p${a[@]}s" "${a[@]/#/-}" "${a[@]:1}" ${#a[@]} $a "${a[-1]}""#,
    "a=(\n  é # a comment (\n  \"${u[@]}\" b\\\nc\n); show \"${a[@]}\" \"${!a[@]}\"",
    r#"declare -A t=( [k]="v w" ); t[j]=1; n=k; show "${t[$n]}" "${t[j]}" "${t[none]}"; k=z; show ${!n}"#,
    r#"n=x; show a{b,c}d {1..3} "$n"/{p,q}.{x,y} "{a,b}" ${n}{,-2}"#,
    r#"x=$(echo a; echo b); show "$x" $x "$(printf '%s;' 1 2)" `echo -n c` "$(echo 'a"b' | tr -d \")" $(basename /a/b)"#,
    r#"x=a; use a && x+=" b"; use b || x="c $x"; show $x "$x" -D=$x"#,
    r#"if use a; then x="1 2"; elif use b; then x="3 4"; else x=; fi; show -D=${x}z "${x:-none}""#,
    r#"for f in a b; do use $f && l="${l};$f"; done; show "${l#;}" "${l:1}""#,
    r#"a=(); use a && a+=( 1 ); use b && a=( "${a[@]}" "2 3" ); show "${a[@]}" end; IFS=';'; show "${a[*]}""#,
    r#"f() { local x=in; use a || return 1; y=set; show $x "$@"; }; x=out; f 1 "2 3" && show yes; show $x "$y""#,
    r#"for i in 1 2 3; do [[ $i == 1 ]] && use a && continue; [[ $i -ge 2 ]] && use b && break; show $i; done; show end"#,
    r#"x=1; ( x=2; use a && exit; show $x ); show $x; f() { show $x; }; x=3 f; f"#,
    r#"use a && v=1.2 || v=9999; case $v in 9*|x) show live ;; *.*) show one ;& *) show two ;; esac"#,
    r#"v=1.2_rc3; [[ $v == *_rc* && ! -z $v ]] && show rc; [[ $v =~ _rc([0-9]+)$ ]] && show ${BASH_REMATCH[1]}; [ "$v" = x ] || show ne"#,
    r#"l=(s_1 s_12); r='^s_[0-9]$'; for x in 1 2 '.'; do [[ ${l[@]} =~ (^|" ")"s_${x}"($|" ") ]] && show "$x"; done; [[ $l =~ $r ]] && show r"#,
    "x=\"${x:-$(\n\t# the user's\n\techo a\n)}\"; show end",
    "if [[\n\t( -z x ) ||\n\t(\n\t\t-n x\n\t)\n]]; then show yes; fi",
    r#"i=0; while (( i < 2 )); do show $(( ++i * 10 % 7 )); done; for (( j = 0; j < 2; j++ )); do show $j; done"#,
    r#"set -- a b c; shift; show $# "$1" "${@:2}"; while [[ $# -gt 0 ]]; do show $1; shift; done"#,
    "x=$(cat <<-E\n\tone ${u:-two}\n\tE\n); IFS=. read -r -a p <<<\"1.2\"; eval \"y=\\$x\"; show \"$y\" \"${p[1]}\"; unset x; show \"$x\"",
];

struct Flags;

impl Host for Flags {
    fn run(_: &mut Shell<Self>, command: &Command) -> Option<Condition> {
        Some(if command.name == "use" { Condition::flag(&command.args[0].text.flat()) } else { Condition::Always })
    }
}

#[test]
fn each_build_gets_the_arguments_that_bash_gives() {
    let mut misses = Vec::new();
    for case in CASES {
        let (scripts, budget) = (Arena::new(), Budget::default());
        let mut shell = Shell::new(Flags, &scripts, &budget);
        shell.source(Arc::new(Script::parse(Text::from(*case)).unwrap()));
        for flags in ["", "a", "b", "a b"] {
            let holds = |when: &Condition| {
                when.assuming(
                    |atom| if let Predicate::Flag(name) = atom { Some(flags.contains(&**name)) } else { None },
                )
                .is_always()
            };
            let mut ours = String::new();
            for show in shell.commands.iter().filter(|command| command.name == "show" && holds(&command.when)) {
                for word in show.args.iter().filter(|word| holds(&word.when)) {
                    let text: Text = word.text.pieces().iter().filter(|piece| holds(&piece.when)).cloned().collect();
                    ours += &format!("<{text}>");
                }
                ours.push('\n');
            }
            let script =
                format!("use() {{ [[ '{flags}' == *$1* ]]; }}; show() {{ printf '<%s>' \"$@\"; echo; }}\n{case}");
            let theirs = process::Command::new("bash")
                .args(["-c", &script])
                .env_clear()
                .env("PATH", "/usr/bin:/bin")
                .output()
                .unwrap();
            let theirs = String::from_utf8(theirs.stdout).unwrap();
            assert!(!theirs.is_empty(), "{case}");
            if ours != theirs {
                misses.push(format!("{case}\nwith `{flags}`:\n{ours}but bash:\n{theirs}"));
                break;
            }
        }
    }
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}
