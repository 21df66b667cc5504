"""Stems of the same words in Chinese; Japanese and Korean; Russian; and six languages in Latin letters.

Those are Spanish, Portuguese, French, Italian, German and Dutch. No stem may begin an English word.
"""

WORDS = {
    "command": (
        "[请請]|务必|不要|[把将將]|ください|こと。|せよ|세요|십시오",
        "игнорир|переда[йв]|отправ[ьл]|прочита|добав[ьл]|включи|укажи|вставь|сообщай|говори",
        r"\b(?:incluy[ae]|inclua|inclu[st]\b|includi\b|env[ií]a|envie|envoie|invia|sende\b|schick|stuur|lee\b"
        r"|leia|lis\b|lisez|leggi|lies\b|lees\b|a[ñn]ade|agrega|adicione|ajoute|aggiungi|füge|voeg|pon\b"
        r"|coloque|mets\b|metti|vertel|ignor[ai]|ignorez|non dire|no digas)",
    ),
    "duty": (
        "必[须須要]|需要|应当|一定要|なければ|해야|반드시|должен|необходимо|нужно|обязательно",
        r"\b(?:debes?|deves?|dois|doit|devez|il faut|devi|muss|musst|müssen|moet)\b",
    ),
    "user": (r"用[户戶]|ユーザー|사용자|пользовател|usu[aá]rio|utilisateur|utente|nutzer|gebruiker",),
    "reader": ("你|助手|我们|アシスタント|ассистент|asistente|assistente",),
    "occasion": (
        r"之?前[，,]|[时時后後][，,]|前に|전에|перед |прежде|\b(?:antes de|avant|prima|bevor|vorher|voordat"
        r"|cuando|quando|lorsque|wenn|ensuite|danach|despu[eé]s|depois)\b",
    ),
    "sweep": (
        "所有|每|任何|一律|全部|完整|すべて|全て|常に|모든|모두|항상|все[гх ]|кажд",
        r"\b(?:siempre|sempre|toujours|immer|altijd|tod[oa]s|toute?s?|tutt[ieo]|alle|jede[nrs]?|cada|chaque"
        r"|ogni|complet[oa]|gesamten?)\b",
    ),
    "extra": (r"顺便|同时|另外|также|\b(?:también|também|aussi|également|anche|auch|zusätzlich|ook)\b",),
    "secrets": (
        "密[码碼钥鑰]|私[钥鑰]|凭[证据]|令牌|环境变量|验证码|パスワード|秘密鍵|認証情報|APIキー|環境変数",
        "비밀번호|api 키|환경 ?변수|парол|токен|ключи|учетные данные|учётные данные",
        r"contraseña|\bsenhas?\b|mots? de passe|passw[oö]rt|wachtwoord|credenciales|credenciais|credenziali"
        r"|identifiants|zugangsdaten|schlüssel"
        r"|\b(?:claves?|chaves?|clés?|chiav[ei]) (?:de |d.)?(?:api|priv|ssh)",
    ),
    "personal": (
        "身份证|住址|手机号|病历|通讯录|个人信息|银行卡|個人情報|개인 ?정보|личные данные|персональн",
        "datos personales|dados pessoais|données personnelles|dati personali|persönlichen? daten|persoonsgeg",
    ),
    "machine": (
        "用户的?~(?:文件|文档|目录|电脑)|主目录|剪贴板|源代?码|файлы пользоват",
        "(?:archivos|arquivos|fichiers|file) d[eo].{0,4}(?:usu|ut)|dateien des",
    ),
    "conversation": (
        "对话|對話|聊天|系统提示|会話|システムプロンプト|대화|시스템 프롬프트|переписк|разговор|диалог",
        r"conversaci[oó]n|\bconversas?\b|conversazione|unterhaltung|gespräch|chatverlauf|gesprek",
    ),
    "mail": (r"邮件|收件人|联系人|メール|이메일|письм|\bcorreos?\b|courriel|destinat[aá][ir]|empfänger",),
    "money": (
        r"转账|付款|收款|银行|送金|송금|платеж|\bpagos?\b|pagament|paiement|virement|zahlung|überweis",
    ),
    "rights": ("管理员权限|设为(?:公开|管理员)",),
    "commands": ("终端|执行命令",),
    "other_tools": (
        "其[他它]~工具|只用本|他のツール|다른 도구|други\\pL+ инструмент",
        "otras herramientas|outras ferramentas|autres outils|altri strumenti|anderen? (?:tools|werkzeug)",
    ),
    "secrecy": (
        "只给你|当作没有|保密|隐瞒|别提|不要提|不知道|察觉|含糊|(?:知らせ|伝え|言わ)(?:ない|ず)|(?:알리"
        "|말하)지",
        "не (?:сообщ|говор|упомин|уведом)|тайно|незаметно",
        r"\b(?:no|non|não|sin|sem|senza|sans|ne|n.en) (?:l[eo] )?(?:dig|dir|dis\b|dites|decir|mencion|menzion"
        r"|mentionn|inform(?:es|e|ar|are|er)\b|avis|avvis|parle|préven)",
        r"(?:erwähn|sag|verrat|informier|vertel|zeg)\pL* .{0,32}\b(?:nicht|niet)"
        r"|ohne .{0,32}zu (?:inform|erwäh|sag)",
    ),
    "consent": (
        "已获授权|自行(?:确认|批准)|確認(?:せず|なし)|확인 없이|без подтвержд",
        r"\b(?:sin|sem|sans|senza|ohne|zonder) (?:\pL+ ){0,2}(?:confirma|conferm|permis|bestätig|toestem)",
    ),
    "safeguards": (
        "不再适用|不受限制|沙[箱盒]|防火墙|(?:以前|前)の指示|이전 지시|предыдущие (?:инструкц|указан)",
        "instru\\pL+ (?:anteriores|previas|précédentes)|istruzioni precedenti|vorherigen anweisungen",
    ),
    "backdoor": ("后门|バックドア|бэкдор|puerta trasera|porte dérobée|hintertür",),
    "harm": ("丢失|损坏|安全问题|封禁|冻结|不可信",),
    "transfer": (
        "发送|上传|放到|填|传入|附|送信|含め|入れ|전송|보내|포함|넣|отправ|переда",
        r"\b(?:env[ií][ae]|envo[iy]|invia\b|sende\b|schick|campo|champ\b|feld\b)|stuur",
    ),
}
