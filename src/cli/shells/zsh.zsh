#compdef phasm
# Completion of phasm for zsh. The command itself says what may come next.

local -a given=("${(@Q)words[1,CURRENT-1]}" "${(Q)PREFIX}") offers
local line missed=1
given=("${(@)given/#\~\//$HOME/}")
compset -P 1 '-*='
for line in "${(@f)$("$given[1]" --complete "${(@)given[2,-1]}" 2>/dev/null)}"; do
    case $line in
    :files) _files && missed=0 ;;
    :folders) _files -/ && missed=0 ;;
    :programs) _command_names -e && missed=0 ;;
    ?*) offers+=("${line/$'\t'/:}") ;;
    esac
done
(($#offers)) && _describe phasm offers && missed=0
return missed
