# Completion of phasm for fish. The command itself says what may come next.

function __phasm_offers
    set -l given (commandline --tokenize --current-process --cut-at-cursor |
        string replace --regex -- '^~/' "$HOME/")
    set -l typed (commandline --current-token --cut-at-cursor)
    set -l option (string match --regex -- '^-[^=]*=' "$typed")
    set -l value (string replace --regex -- '^-[^=]*=' '' "$typed")
    for line in ($given[1] --complete $given[2..] "$typed" 2>/dev/null)
        switch $line
            case :files
                __fish_complete_path "$value"
            case :folders
                __fish_complete_directories "$value"
            case :programs
                __fish_complete_command
            case '*'
                printf '%s\n' $line
        end
    end | string replace --regex -- '^' "$option"
end

complete --command phasm --no-files --arguments '(__phasm_offers)'
