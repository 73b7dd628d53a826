# Completion of phasm for bash. The command itself says what may come next.
# shellcheck shell=bash

# Sets `words` to those up to the cursor, without quotes. Bash cuts a word at = and at a colon.
_phasm_words() {
    local word is_cut=''
    words=()
    for word in "${COMP_WORDS[@]:0:COMP_CWORD+1}"; do
        word=${word//[\"\'\\]/}
        word=${word/#\~\//$HOME/}
        if [[ $word == [=:] || $is_cut ]]; then
            words[-1]+=$word
        else
            words+=("$word")
        fi
        is_cut=''
        [[ $word != [=:] ]] || is_cut=yes
    done
}

# _phasm_list ACTION PREFIX adds the names that compgen has for an action.
_phasm_list() {
    compopt -o filenames 2>/dev/null
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -A "$1" -- "$2")
}

_phasm() {
    local words word typed=$2
    _phasm_words
    COMPREPLY=()
    while IFS=$'\t' read -r word _; do
        case $word in
        :files) _phasm_list file "$typed" ;;
        :folders) _phasm_list directory "$typed" ;;
        :programs) _phasm_list command "$typed" ;;
        "$typed"*) COMPREPLY+=("$word") ;;
        esac
    done < <("${words[0]}" --complete "${words[@]:1}" 2>/dev/null)
}

complete -F _phasm phasm
