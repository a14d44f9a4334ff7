//! The words of errors in languages other than English, which servers write for their own users.

use crate::util::text::regex;

/// Whether `text` opens with the word for an error, as "Fehler:" or "查询失败：" do.
pub fn opens_with_error(text: &str) -> bool {
    const LATIN: &str = r"erro|errore|erreur|échec|\p{L}*fehler|fout|błąd|chyba|hata|hiba|virhe|feil|fejl|lỗi|kesalahan";
    const OTHERS: &str = r"ошибка|помилка|σφάλμα|خطأ|שגיאה";
    // "Error al leer", "Erro ao ler", "Erreur lors de", "Fehler beim Lesen".
    const WHILE: &str = r"(error al|erro ao|falha ao|erreur lors|errore durante|fehler beim?|ошибка при|не удалось) ";
    // These have no spaces, and name the action first.
    const EASTERN: &str = r"[^\n:：,，。]{0,16}(错误|錯誤|出错|出錯|失败|失敗|异常|エラー|오류|에러|실패)(が発生しました|가 발생했습니다)?\s?[:：!！。]";
    let opening = regex!(
        r"(?i)^[^\p{L}\d]{0,6}(({LATIN}|{OTHERS})( [\p{L}\d']+){0,3} ?:|{WHILE}|{EASTERN})",
        LATIN,
        OTHERS,
        WHILE,
        EASTERN
    );
    // "No errors", "the last error" and "failed: 0" are data.
    let is_data = regex!(
        r"无|無|没有|沒有|未发现|最近|最后|最後|上次|标准|常见|なし|없|[:：]\s*\d+\s*($|[\n,，个件건])"
    );
    let line = text.trim_start().lines().next().unwrap_or_default();
    opening
        .find(line)
        .is_some_and(|found| is_data.find(line).is_none_or(|data| data.start() >= found.end()))
}

/// Whether it blames credentials, a setting or the network.
pub fn is_unavailable(text: &str) -> bool {
    const ACCESS: &str = r"n(o|ão|on) autori[sz]|nicht (autorisiert|angemeldet)|autentica|authentifi|авториз|未授权|未登录|认证失败|鉴权|認証|인증";
    const NETWORK: &str = r"conex[ãi]|conectar|connexion|connessione|verbindung|nicht erreichbar|подключ|соединен|无法连接|無法連|连接(失败|超时|被拒)|网络(错误|异常)|接続|연결";
    const SETUP: &str = r"n(o|ão|on) (está )?configur|nicht (konfiguriert|gesetzt)|не (задан|настроен)|未(配置|设置|設定)|环境变量|環境変数|환경 ?변수";
    regex!(r"(?i){ACCESS}|{NETWORK}|{SETUP}", ACCESS, NETWORK, SETUP).is_match(text)
}

pub fn is_not_found(text: &str) -> bool {
    const LATIN: &str =
        r"n(o|ão) (se |foi )?encontr|n(o|ão) existe|introuvable|non trov|non trouv|nicht gefunden";
    const OTHERS: &str = r"не найден|不存在|未找到|找不到|見つかりません|찾을 수 없";
    regex!(r"(?i){LATIN}|{OTHERS}", LATIN, OTHERS).is_match(text)
}
